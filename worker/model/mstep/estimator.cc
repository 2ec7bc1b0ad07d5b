#include "worker/model/mstep/estimator.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/base/pausable_task.h"
#include "worker/base/thread_pool.h"
#include "worker/model/compiled/linear_blocks.h"
#include "worker/model/mstep/form_step.h"
#include "worker/model/mstep/running_statistics.h"
#include "worker/model/mstep/tied_units.h"
#include "worker/model/node/calibrated.h"
#include "worker/model/node/estimable.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

// The rows of pooled data to add to a start whose variance is at its floor. It is enough to give a
// cluster of equal values a variance, and too little to blur it.
constexpr double kPooledRowsAtFloor = 0.05;
// Enough passes for the slowest variance that Refine still counts as moving to reach its floor.
constexpr int kMaxRefinements = 700;

// The share of the pooled distribution to mix into a unit's start, because EM never revives a zero.
// With large counts, the usual share would move a start's mean by many standard deviations. That is
// a property of the cells, so it goes by the family and not by its parameters.
double SmoothingOf(const Unit& unit, const DataProfile& data_profile) {
  if (unit.family->is_discrete)
    return std::min(kDiscreteSmoothing, 1 / std::max(data_profile.columns[0].mean, 1.0));
  const auto holds_probabilities = [](const ParameterBlock& block) {
    return block.info.holds_probabilities();
  };
  return std::ranges::any_of(unit.blocks, holds_probabilities) ? kDiscreteSmoothing : 0;
}

// A starting value for only the intercept, or only the slopes, would throw the linear predictor far
// off if a predictor is a year. This moves the other of the two so that it stays near the pooled
// fit's, in mean square over uncorrelated terms.
void CompleteLine(const Unit& unit, std::span<const double> pooled, std::span<double> start) {
  const std::optional<LinearBlocks> line = LinearBlocks::Of(unit);
  if (!line) return;
  const auto is_given = [&unit](const ParameterBlock& block) {
    return unit.given.Has(static_cast<int>(&block - unit.blocks.data()));
  };
  if (is_given(line->intercept()) == is_given(line->slopes())) return;
  std::vector<double> leverages(line->terms());
  double total = 1;
  for (int64_t term = 0; term < line->terms(); ++term) {
    const double variance = pooled[line->VarianceAt(term)];
    if (variance > 0) leverages[term] = pooled[line->MeanAt(term)] / variance;
    total += leverages[term] * pooled[line->MeanAt(term)];
  }
  for (int64_t k = 0; k < line->outputs(); ++k) {
    const int64_t intercept = line->InterceptAt(k);
    for (int64_t term = 0; term < line->terms(); ++term) {
      const int64_t slope = line->SlopeAt(term, k);
      if (is_given(line->slopes())) {
        start[intercept] -= pooled[line->MeanAt(term)] * (start[slope] - pooled[slope]);
      } else {
        start[slope] -= leverages[term] / total * (start[intercept] - pooled[intercept]);
      }
    }
  }
}

}  // namespace

Estimator::Estimator(std::shared_ptr<const Model> model, const DataSummary& data, ThreadPool* pool)
    : model_(std::move(model)),
      pool_(pool),
      least_weight_(data.least_weight),
      floors_(model_->nodes().size()),
      guess_(model_->sizes().parameters) {
  for (const auto& node : model_->nodes()) {
    data_profiles_.push_back({.columns = {data.inputs.begin() + node->place().first_input,
                                          data.inputs.begin() + node->place().end_input},
                              .rows = data.RowsOf(*node)});
  }
  for (const Unit& unit : model_->units()) {
    if (const Estimable* estimable = unit.node->estimable())
      estimable->Guess(data_profiles_[unit.node->place().index], unit.Parameters(guess_.data()));
  }
}

absl::Status Estimator::CheckData(std::span<const double> pooled, bool keeps_given) const {
  if (refinements_ > 0) return absl::OkStatus();
  for (const Unit& unit : model_->units()) {
    if (unit.node->calibrated() == nullptr) continue;
    PausableTask::PausePoint();
    std::vector<double> own;
    Member member = MemberToRead(unit, pooled, guess_, own);
    if (keeps_given) member.held = unit.given;
    EMFOLD_RETURN_IF_ERROR(unit.node->calibrated()->CheckData(member));
  }
  return absl::OkStatus();
}

bool Estimator::Refine(std::span<const double> pooled) {
  if (++refinements_ > kMaxRefinements) return false;
  bool has_moved = false;
  for (const Unit& unit : model_->units()) {
    const Calibrated* calibrated = unit.node->calibrated();
    if (unit.copy > 0 || calibrated == nullptr) continue;
    // All the copies of a bank have seen the same rows.
    const Tile guesses = unit.node->place().parameters.In(guess_.data());
    std::vector<double> refined(guesses[0], guesses[1]);
    Member member = MemberOf(unit, pooled.data(), guess_.data(), guess_.data(), {});
    member.parameters = refined.data();
    if (!calibrated->Refine(member, data_profiles_[unit.node->place().index])) continue;
    for (int c = 0; c < guesses.lines; ++c) std::ranges::copy(refined, guesses[c]);
    has_moved = true;
  }
  return has_moved;
}

std::vector<std::string> Estimator::Survey(std::vector<double> pooled) {
  pooled_statistics_ = std::move(pooled);
  pooled_parameters_ = guess_;
  std::vector<std::string> warnings;
  for (const Unit& unit : model_->units()) {
    if (unit.node->estimable() == nullptr) continue;
    const Member member =
        MemberOf(unit, pooled_statistics_.data(), guess_.data(), pooled_parameters_.data(), {});
    const int node = unit.node->place().index;
    PausableTask::PausePoint();
    if (unit.copy == 0 && unit.node->calibrated() != nullptr)
      data_profiles_[node].survey = unit.node->calibrated()->Survey(member, warnings);
    unit.node->estimable()->Update({.members = {&member, 1}});
    if (unit.copy == 0)
      floors_[node] = ResolutionFloor(unit, data_profiles_[node], member.parameters);
  }
  return warnings;
}

std::vector<std::string> Estimator::SurveyStatistics(std::span<const double> statistics,
                                                     std::span<const double> parameters) {
  for (const auto& node : model_->nodes()) {
    const ConstTile sums = node->place().statistics.In(statistics.data());
    const ConstTile own = node->place().parameters.In(parameters.data());
    int heaviest = 0;
    for (int c = 1; c < sums.lines; ++c) {
      if (sums[c][Node::kTotalWeight] > sums[heaviest][Node::kTotalWeight]) heaviest = c;
    }
    for (int c = 0; c < own.lines; ++c)
      std::copy_n(own[heaviest], own.stride, node->place().parameters.In(guess_.data())[c]);
  }
  std::vector<double> pooled = Recentred(*model_, statistics, parameters, guess_);
  for (const auto& node : model_->nodes()) {
    const Tile sums = node->place().statistics.In(pooled.data());
    for (int c = 1; c < sums.lines; ++c)
      std::transform(sums[0], sums[1], sums[c], sums[0], std::plus());
    for (int c = 1; c < sums.lines; ++c) std::copy(sums[0], sums[1], sums[c]);
  }
  // Refining corrects the scales, but there is no further pass to take under its guess.
  const std::vector<double> centre = guess_;
  refinements_ = 0;
  Refine(pooled);
  guess_ = centre;
  return Survey(std::move(pooled));
}

std::vector<std::string> Estimator::Warnings(std::span<const double> statistics,
                                             std::span<const double> parameters) const {
  std::vector<std::string> warnings;
  const auto warn = [&warnings](const Unit& unit, const Member& member) {
    for (std::string& warning : unit.node->calibrated()->Warnings(member)) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
    }
  };
  for (const UnitGroup& group : model_->groups()) {
    const Unit& first = model_->units()[group.units[0]];
    if (first.node->calibrated() == nullptr || SharesOnlyVariance(*model_, group)) continue;
    std::vector<std::vector<double>> copies(group.units.size());
    std::vector<Member> members;
    members.reserve(copies.size());
    for (size_t k = 0; k < copies.size(); ++k)
      members.push_back(
          MemberToRead(model_->units()[group.units[k]], statistics, parameters, copies[k]));
    // Shared coefficients are decided by all the units' rows together.
    const ParameterBlock* slopes = first.Find(ParameterRole::kSlopes);
    if (slopes != nullptr && group.tied.Has(static_cast<int>(slopes - first.blocks.data()))) {
      const std::vector<double> pooled = PoolStatistics(first, members);
      members[0].statistics = pooled.data();
      warn(first, members[0]);
      continue;
    }
    for (size_t k = 0; k < members.size(); ++k) {
      // A unit's own statistics do not decide a parameter that it shares.
      for (int p = 0; members.size() > 1 && p < std::ssize(first.blocks); ++p) {
        if (group.tied.Has(p)) members[k].held.Add(p);
      }
      warn(model_->units()[group.units[k]], members[k]);
    }
  }
  return warnings;
}

void Estimator::Retire() {
  guess_ = std::vector<double>();
  pooled_statistics_ = std::vector<double>();
}

Estimate Estimator::Start(std::vector<double> statistics) const {
  for (const Unit& unit : model_->units()) {
    const double share = SmoothingOf(unit, data_profiles_[unit.node->place().index]);
    AddPooled(unit, share * unit.Weight(statistics), statistics);
  }
  Estimate estimate = {.parameters = pooled_parameters_};
  model_->ApplyStartingValues(estimate.parameters);
  for (const Unit& unit : model_->units())
    CompleteLine(unit, pooled_parameters_, estimate.parameters);
  for (const UnitGroup& group : model_->groups()) {
    if (!Update(group, &Unit::given, statistics.data(), guess_.data(), estimate)) continue;
    for (const int unit : group.units) {
      AddPooled(model_->units()[unit], kPooledRowsAtFloor * least_weight_, statistics);
    }
    Update(group, &Unit::given, statistics.data(), guess_.data(), estimate);
  }
  for (const FormGroup& group : model_->form_groups())
    FormStep(*model_, group, statistics, estimate.parameters, estimate.parameters).Take(floors_);
  return estimate;
}

std::vector<double> Estimator::Soften(std::vector<double> parameters, double share) const {
  for (const ParameterBlock& block : model_->blocks()) {
    if (block.is_fixed || block.info.is_summary()) continue;
    block.info.manifold().Soften(block.In(std::span(pooled_parameters_)), share, block.info.width(),
                                 block.In(std::span(parameters)));
  }
  return parameters;
}

Estimate Estimator::Step(std::span<const double> statistics,
                         const std::vector<double>& previous) const {
  Estimate estimate = {.parameters = previous};
  const std::vector<UnitGroup>& groups = model_->groups();
  std::vector<uint8_t> is_floored(model_->units().size());
  const auto values_of = [&](int64_t i) {
    return std::ssize(groups[i].units) *
           model_->units()[groups[i].units[0]].node->place().statistics.size;
  };
  ForEachItem(pool_, std::ssize(groups), values_of, [&](int64_t i) {
    if (!Update(groups[i], &Unit::fixed, statistics.data(), previous.data(), estimate)) return;
    for (const int unit : groups[i].units) is_floored[unit] = 1;
  });
  for (const FormGroup& group : model_->form_groups()) {
    FormStep(*model_, group, statistics, previous, estimate.parameters)
        .Take(floors_, pooled_parameters_, is_floored);
  }
  for (const UnitGroup& group : groups) {
    std::ranges::copy_if(group.units, std::back_inserter(estimate.floored),
                         [&](int unit) { return is_floored[unit] != 0; });
  }
  return estimate;
}

void Estimator::Confine(std::span<double> parameters, const Estimate& stepped) const {
  const double* centre = stepped.parameters.data();
  for (const Unit& unit : model_->units()) {
    if (unit.node->estimable() == nullptr) continue;
    unit.node->estimable()->Confine(
        MemberOf(unit, pooled_statistics_.data(), centre, parameters.data(), unit.fixed));
  }
  for (const int floored : stepped.floored) {
    const Unit& unit = model_->units()[floored];
    std::copy_n(unit.Parameters(centre), unit.node->place().parameters.size,
                unit.Parameters(parameters.data()));
  }
  RestoreForms(*model_, parameters);
}

Member Estimator::MemberOf(const Unit& unit, const double* statistics, const double* centre,
                           double* parameters, ParameterSet held) const {
  return {.statistics = unit.Statistics(statistics),
          .centre = unit.Parameters(centre),
          .parameters = unit.Parameters(parameters),
          .held = held,
          .data_profile = &data_profiles_[unit.node->place().index],
          .prior = &unit.prior};
}

Member Estimator::MemberToRead(const Unit& unit, std::span<const double> statistics,
                               std::span<const double> parameters, std::vector<double>& own) const {
  const double* centre = unit.Parameters(parameters.data());
  own.assign(centre, centre + unit.node->place().parameters.size);
  return {.statistics = unit.Statistics(statistics.data()),
          .centre = centre,
          .parameters = own.data(),
          .held = unit.fixed,
          .data_profile = &data_profiles_[unit.node->place().index],
          .prior = &unit.prior};
}

bool Estimator::Update(const UnitGroup& group, ParameterSet Unit::* held, const double* statistics,
                       const double* centre, Estimate& estimate) const {
  PausableTask::PausePoint();
  const Estimable* estimable = model_->units()[group.units[0]].node->estimable();
  if (estimable == nullptr) return false;
  std::vector<Member> members;
  members.reserve(group.units.size());
  for (const int index : group.units) {
    const Unit& unit = model_->units()[index];
    members.push_back(MemberOf(unit, statistics, centre, estimate.parameters.data(), unit.*held));
  }
  if (SharesOnlyVariance(*model_, group)) return UpdateAndPoolVariances(*model_, group, members);
  const bool shares_form = model_->units()[group.units[0]].shares_form;
  bool floored =
      estimable->Update({.members = members, .tied = group.tied, .shares_form = shares_form});
  const ParameterSet tied = members.size() > 1 ? group.tied : ParameterSet();
  for (const int index : group.units) {
    const Unit& unit = model_->units()[index];
    if (unit.shares_form) continue;
    floored = floors_[unit.node->place().index].Apply(
                  unit, unit.*held, tied, unit.Parameters(estimate.parameters.data())) ||
              floored;
  }
  return floored;
}

void Estimator::AddPooled(const Unit& unit, double weight, std::span<double> statistics) const {
  const double* pooled = unit.Statistics(pooled_statistics_.data());
  if (weight <= 0 || pooled[Node::kTotalWeight] <= 0) return;
  double* sums = unit.Statistics(statistics.data());
  for (int64_t i = 0; i < unit.node->place().statistics.size; ++i) {
    sums[i] += weight / pooled[Node::kTotalWeight] * pooled[i];
  }
}

}  // namespace emfold
