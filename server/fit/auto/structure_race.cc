#include "server/fit/auto/structure_race.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/auto/candidate_table.h"
#include "server/fit/auto/explanation.h"
#include "server/fit/auto/final_heat.h"
#include "server/fit/plan/plan_subset.h"
#include "server/fit/plan/profile.h"
#include "server/fit/plan/search_budget.h"
#include "server/fit/plan/weight_kind.h"
#include "worker/base/random.h"

namespace emfold {
namespace {

// The size of a heat: about this many cells, but within these numbers of rows.
struct HeatSize {
  int64_t cells;
  int64_t min_rows;
  int64_t max_rows;

  int64_t Rows(int64_t columns) const { return std::clamp(cells / columns, min_rows, max_rows); }
};
constexpr HeatSize kFirstHeat = {.cells = 60'000, .min_rows = 1500, .max_rows = 3000};
constexpr HeatSize kFinalHeat = {.cells = 1'000'000, .min_rows = 10'000, .max_rows = 100'000};

// The local search ends once the first heat has cost this much, in the units of CostOfPass.
constexpr double kMaxCostOfSearch = 3e10;
// Under --select blrt, the test may go this far past the race's number of components.
constexpr int kCountsForTest = 3;
// Keeps these random numbers apart from those of the starts and the other samples.
constexpr int kKeyOfSamples = -6;

// The race keeps the options that say what is best. Those that say how to search are for the fit of
// its choice. A sample's weights must not be taken for another kind than those of all the rows.
FitPlan PlanOfRace(const FitPlan& plan, const WeightKind& weights) {
  return {.columns = plan.columns,
          .options = {.seed = plan.options.seed,
                      .select = plan.options.select,
                      .weight_kind = weights.is_sampling ? v1::FitOptions::WEIGHT_KIND_SAMPLING
                                                         : v1::FitOptions::WEIGHT_KIND_FREQUENCY}};
}

}  // namespace

absl::StatusOr<std::unique_ptr<StructureRace>> StructureRace::Begin(Cluster& cluster,
                                                                    const FitPlan& plan,
                                                                    FitData data) {
  ColumnProfiles no_columns;
  EMFOLD_ASSIGN_OR_RETURN(
      const Profile profile,
      RunProfile(cluster, *data.training, {.columns = {.weights = plan.columns.weights}},
                 /*distinct_rows=*/0, /*sampled=*/0, no_columns));
  const WeightKind weights = ClassifyWeights(plan.options.weight_kind, profile);
  if (weights.is_in_doubt && plan.options.select != v1::FitOptions::CRITERION_VALIDATION)
    return AmbiguousWeightsError(plan.columns.weights, "the choice of a model");
  const double rows = weights.scale * std::max(profile.weight_of_rows, profile.weight);
  EMFOLD_ASSIGN_OR_RETURN(StructureSpace space, StructureSpace::Make(cluster, data, plan, rows));

  std::unique_ptr<StructureRace> race(
      new StructureRace(cluster, PlanOfRace(plan, weights), std::move(data), std::move(space)));
  EMFOLD_ASSIGN_OR_RETURN(race->heat_, race->BeginHeat(kFirstHeat.Rows(race->columns_)));
  EMFOLD_RETURN_IF_ERROR(race->Propose());
  return race;
}

StructureRace::StructureRace(Cluster& cluster, FitPlan plan, FitData data, StructureSpace space)
    : cluster_(cluster),
      plan_(std::move(plan)),
      data_(std::move(data)),
      space_(std::move(space)),
      ladder_(space_),
      local_search_(space_) {
  for (const StructureSpace::Place& place : space_.places()) columns_ += std::ssize(place.columns);
}

absl::Status StructureRace::Advance() {
  EMFOLD_RETURN_IF_ERROR(heat_->Fit(proposals_));
  fitted_proposals_ += static_cast<int>(proposals_.size());
  // A sample may lack what every model needs, such as any cell of a column that is seldom filled.
  if (heat_->leaderboard().empty() && &heat_->rows() != data_.training.get()) {
    EMFOLD_ASSIGN_OR_RETURN(heat_, BeginHeat(std::numeric_limits<int64_t>::max()));
    EMFOLD_RETURN_IF_ERROR(heat_->Fit(proposals_));
  }
  if (heat_->leaderboard().empty()) return heat_->first_failure();
  return Propose();
}

absl::Status StructureRace::Propose() {
  if (sampled_ != nullptr) {
    proposals_ = ChangeCountsOfLeaders(space_, *heat_);
    return absl::OkStatus();
  }
  proposals_.clear();
  if (ladder_) proposals_ = ladder_->Next(*heat_);
  if (!proposals_.empty()) return absl::OkStatus();
  ladder_.reset();
  if (heat_->cost() < kMaxCostOfSearch) {
    EMFOLD_ASSIGN_OR_RETURN(proposals_, local_search_.Next(*heat_));
  }
  if (!proposals_.empty() || &heat_->rows() == data_.training.get()) return absl::OkStatus();
  sampled_ = std::move(heat_);
  EMFOLD_ASSIGN_OR_RETURN(heat_, BeginHeat(kFinalHeat.Rows(columns_)));
  proposals_ = ChooseFinalists(space_, *sampled_, *heat_);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Heat>> StructureRace::BeginHeat(int64_t rows) {
  FitData data;
  EMFOLD_ASSIGN_OR_RETURN(data.training, Sample(data_.training, rows));
  data.whole = data.training;
  if (plan_.options.select == v1::FitOptions::CRITERION_VALIDATION) {
    EMFOLD_ASSIGN_OR_RETURN(data.held_out, Sample(data_.held_out, rows));
  }
  return Heat::Begin(cluster_, plan_, space_, *data_.whole->schema(), std::move(data));
}

absl::StatusOr<Resident> StructureRace::Sample(const Resident& dataset, int64_t rows) {
  const Schema& schema = *dataset->schema();
  Command::Subset which = SampleByStride(schema, schema.steps() / rows, space_.has_states());
  if (which.stride() < 2) return dataset;
  which.set_random_key(KeyedRandom(plan_.options.seed).For(kKeyOfSamples)());
  return MakeSubset(cluster_, *dataset, which, plan_);
}

double StructureRace::ShareOf(const Heat& heat) const {
  return static_cast<double>(heat.rows().schema()->steps()) /
         static_cast<double>(data_.training->schema()->steps());
}

double StructureRace::CountPasses() const {
  // One for the weights, and one for the columns of each place.
  auto passes = static_cast<double>(1 + space_.places().size());
  for (const Heat* heat : {heat_.get(), sampled_.get()}) {
    if (heat != nullptr) passes += heat->passes() * ShareOf(*heat);
  }
  return passes;
}

v1::FitProgress StructureRace::DescribeProgress() const {
  v1::FitProgress progress;
  progress.set_stage("choosing a model");
  progress.set_finished_parts(fitted_proposals_);
  progress.set_parts(fitted_proposals_ + static_cast<int>(proposals_.size()));
  progress.set_passes(std::llround(CountPasses()));
  const Heat& heat = heat_->leaderboard().empty() ? *sampled_ : *heat_;
  const SearchResult& leader = heat.leaderboard().Ranking()[0]->result;
  progress.set_iteration(leader.iterations);
  progress.set_log_likelihood(leader.em_run.last().log_likelihood / ShareOf(heat));
  progress.set_objective(leader.em_run.last().objective / ShareOf(heat));
  progress.set_gain(leader.em_run.gain());
  return progress;
}

absl::StatusOr<AutoChoice> StructureRace::Choose() {
  const Contender& best = *heat_->leaderboard().Ranking()[0];
  AutoChoice choice = {.fit = best.result.distribution, .passes = CountPasses()};
  for (const std::string& note : space_.notes()) choice.report.add_warnings(note);
  for (std::string& sentence : ExplainChoice({.space = space_,
                                              .last = *heat_,
                                              .sampled = sampled_.get(),
                                              .training_rows = data_.training->schema()->rows(),
                                              .select = plan_.options.select})) {
    choice.report.add_explanation(std::move(sentence));
  }
  if (plan_.options.select == v1::FitOptions::CRITERION_BLRT) {
    choice.spec = space_.WriteWithRange(best.structure, best.count + kCountsForTest);
    choice.report.add_explanation("The bootstrap test then chose the number of components.");
    return choice;
  }
  choice.spec = space_.Write(best.structure);
  const int outlines = static_cast<int>(space_.outlines().size());
  if (space_.outlines()[0].counts.size() == 1 && best.count > space_.CountOf({}) &&
      best.count == space_.CountOf({.outline = outlines - 1})) {
    choice.report.add_warnings(absl::StrCat(
        best.count, " is the largest number of components that was tried, so more may be better; ",
        space_.is_whole_model() ? absl::StrCat("write a range, as in ", choice.spec.family(), "(",
                                               best.count, "..", 2 * best.count, ", auto)")
                                : "widen the range"));
  }
  EMFOLD_ASSIGN_OR_RETURN(const double passes,
                          TabulateCandidates(cluster_, *heat_, *data_.whole, plan_.columns.weights,
                                             *choice.report.mutable_candidates()));
  choice.passes += passes;
  return choice;
}

}  // namespace emfold
