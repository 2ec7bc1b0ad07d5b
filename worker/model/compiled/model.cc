#include "worker/model/compiled/model.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/spec.h"
#include "proto/cpp/support/text.h"
#include "worker/base/pausable_task.h"
#include "worker/base/thread_pool.h"
#include "worker/kernels/tables.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/hints.h"
#include "worker/model/language/keys.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/prior.h"
#include "worker/model/language/summary.h"
#include "worker/model/language/terms.h"
#include "worker/model/node/estimable.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

absl::Status CheckSuitsFamily(const v1::ModelSpec& spec) {
  const Family& family = FamilyOf(spec);
  absl::Status status = family.check == nullptr ? absl::OkStatus() : family.check(spec);
  if (!family.has_children() && spec.columns_size() < family.least_columns) {
    status = BadInput("it needs at least ", family.least_columns, " columns");
  }
  return status.ok() ? status : InContext(Summarise(spec), status);
}

// The tile's lines must have no gaps between them.
void TransposeInPlace(Tile tile) {
  const std::vector<double> values(tile[0], tile[tile.lines]);
  kernels::Transpose(
      {.data = values.data(), .lines = tile.lines, .stride = tile.stride},
      {.data = tile.data, .lines = static_cast<int>(tile.stride), .stride = tile.lines});
}

// Expand has checked the size already, but the categories were not known then.
absl::Status CheckNodes(const v1::ModelSpec& root) {
  absl::Status status;
  double parameters = 0;
  ForEachNode(root, [&](const v1::ModelSpec& node) {
    for (const ParameterInfo& info : ParametersOf(node))
      parameters += static_cast<double>(info.size());
    if (status.ok())
      status = parameters > kMaxParameters ? TooManyParameters(node, parameters)
                                           : CheckSuitsFamily(node);
  });
  return status;
}

// A family such as markov describes every step, so its likelihood cannot be compared with that of a
// node which passes over the same column's first steps.
absl::Status CheckStepsAgree(std::span<const Input> inputs, std::span<const int> lags_of_level) {
  std::map<absl::string_view, const Input*> first_of_column;
  for (const Input& input : inputs) {
    if (input.is_predictor || input.use.as_lengths || lags_of_level[input.use.level] == 0) continue;
    const Input* first = first_of_column.try_emplace(input.use.column, &input).first->second;
    if (first->family->has_steps() == input.family->has_steps()) continue;
    return BadInput((input.family->has_steps() ? input : *first).family->name,
                    " describes every step of column ", Quoted(input.use.column),
                    ", but lags= leaves the first steps out of the other components; write it as "
                    "sequence(categorical(...)), with lags=1 for a Markov chain");
  }
  return absl::OkStatus();
}

// A saved model has derived probabilities together with their source, which is the next parameter.
// On their own they would be ignored.
absl::Status CheckIsNotDerivedAlone(const Unit& unit, int index) {
  const ParameterInfo& info = unit.blocks[index].info;
  if (!info.is_derived || !info.holds_probabilities() ||
      FindParameter(*unit.spec, unit.blocks[index + 1].info.name) != nullptr)
    return absl::OkStatus();
  return BadInput(DerivedHint(*unit.spec, info.name).value_or(""));
}

absl::Status CheckCanBeStored(const Model& model) {
  // These allow for protobuf's tags and lengths.
  constexpr int64_t kBytesForText = 4;
  constexpr int64_t kBytesForNode = 200;
  int64_t bytes = int64_t{sizeof(double)} * (model.sizes().parameters + model.sizes().statistics);
  ForEachNode(model.spec(), [&bytes](const v1::ModelSpec& node) {
    bytes += kBytesForNode;
    for (const std::string& label : node.categories()) bytes += kBytesForText + std::ssize(label);
    for (const auto& column : node.columns()) bytes += kBytesForText + std::ssize(column.name());
    for (const auto& given : node.given()) bytes += static_cast<int64_t>(given.ByteSizeLong());
  });
  if (bytes <= kMaxStoredBytes) return absl::OkStatus();
  return BadInput("with its labels and statistics, the model would take ",
                  FormatBytes(static_cast<double>(bytes)), " to store, and the limit is ",
                  FormatBytes(kMaxStoredBytes), "; use fewer components, or fewer labels");
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> Model::Build(v1::ModelSpec expanded) {
  EMFOLD_RETURN_IF_ERROR(CheckTerms(expanded));
  BroadcastCoefficients(expanded);
  EMFOLD_RETURN_IF_ERROR(ReconcileKeys(expanded));
  std::shared_ptr<Model> model(new Model(std::move(expanded)));
  EMFOLD_RETURN_IF_ERROR(CheckNodes(model->spec_));
  model->BuildNodes();
  EMFOLD_RETURN_IF_ERROR(CheckStepsAgree(model->inputs_, model->lags_of_level_));
  EMFOLD_RETURN_IF_ERROR(CheckCanBeStored(*model));
  model->ListBlocks();
  EMFOLD_RETURN_IF_ERROR(model->ReadSettings());
  model->GroupByKey();
  EMFOLD_RETURN_IF_ERROR(model->GroupByForm());
  return model;
}

void Model::ListBlocks() {
  for (int index = 0; const Unit& unit : units_) {
    const Slice& slice = unit.node->place().parameters;
    int64_t offset = slice.offset + (unit.copy * slice.size);
    for (const ParameterInfo& info : ParametersOf(*unit.spec)) {
      blocks_.push_back({.info = info,
                         .unit = index,
                         .is_fixed = IsFixed(*unit.spec, info.name),
                         .offset = offset,
                         .size = info.size()});
      offset += info.size();
    }
    ++index;
  }
  for (int index = 0; Unit & unit : units_) {
    const auto own = std::ranges::equal_range(blocks_, index++, {}, &ParameterBlock::unit);
    unit.blocks = {own.begin(), own.end()};
  }
}

absl::Status Model::ReadSettings() {
  for (Unit& unit : units_) {
    const v1::ModelSpec& spec = *unit.spec;
    absl::StatusOr<Prior> prior = ReadPrior(spec);
    if (!prior.ok()) return InContext(Summarise(spec), prior.status());
    unit.prior = *std::move(prior);
    for (int index = 0; const ParameterBlock& block : unit.blocks) {
      const ParameterInfo& info = block.info;
      absl::Status status;
      if (const v1::Parameter* given = FindParameter(spec, info.name)) {
        status = CheckIsNotDerivedAlone(unit, index);
        status.Update(CheckParameter(info, *given));
        unit.given.Add(index);
        if (block.is_fixed) unit.fixed.Add(index);
      } else if (block.is_fixed) {
        status = BadInput(info.name, " is fixed, so it needs a value; add ", info.name, "=...");
      }
      if (!status.ok()) return InContext(Summarise(spec), status);
      ++index;
    }
  }
  return absl::OkStatus();
}

void Model::GroupByKey() {
  absl::flat_hash_map<std::string, size_t> group_of_key;
  for (int unit = 0; unit < std::ssize(units_); ++unit) {
    const v1::ModelSpec& spec = *units_[unit].spec;
    size_t group = groups_.size();
    if (!spec.key().empty()) group = group_of_key.try_emplace(spec.key(), group).first->second;
    if (group == groups_.size()) {
      ParameterSet& tied = groups_.emplace_back().tied;
      for (int index = 0; const ParameterInfo& info : ParametersOf(spec)) {
        if (IsTied(spec, info.name)) tied.Add(index);
        ++index;
      }
    }
    groups_[group].units.push_back(unit);
  }
  for (const UnitGroup& group : groups_) CountSharedPriorsOnce(group);
}

// The M-step adds up the priors of a tied parameter's units, so each unit gets a share of the
// weight.
void Model::CountSharedPriorsOnce(const UnitGroup& group) {
  if (group.units.size() == 1) return;
  for (const ParameterBlock& shared : units_[group.units[0]].blocks) {
    if (!IsTied(*units_[shared.unit].spec, shared.info.name)) continue;
    std::vector<double*> weights;
    for (const int member : group.units) {
      Unit& unit = units_[member];
      for (int index = 0; const ParameterBlock& block : unit.blocks) {
        if (block.info.name == shared.info.name && unit.prior.Weight(index) > 0)
          weights.push_back(&unit.prior.weights[index]);
        ++index;
      }
    }
    for (double* weight : weights) *weight /= static_cast<double>(weights.size());
  }
}

double Model::Penalty(std::span<const double> parameters) const {
  double penalty = 0;
  for (const Unit& unit : units_) {
    if (unit.prior.weights.empty()) continue;
    const double* own = unit.Parameters(parameters.data());
    penalty += PenaltyOfProbabilities(*unit.spec, own, unit.prior) +
               unit.node->estimable()->Penalty(own, unit.prior);
  }
  return penalty;
}

std::vector<std::vector<double>> Model::Occupancies(std::span<const double> statistics) const {
  absl::flat_hash_map<const v1::ModelSpec*, std::vector<double>> of_node;
  for (const UnitGroup& group : groups_) {
    std::vector<double> sums(units_[group.units[0]].node->components());
    for (const int unit : group.units) {
      std::ranges::transform(sums, units_[unit].ComponentWeights(statistics), sums.begin(),
                             std::plus());
    }
    for (const int unit : group.units) of_node[units_[unit].spec] = sums;
  }
  std::vector<std::vector<double>> in_order;
  ForEachNode(spec_, [&](const v1::ModelSpec& node) { in_order.push_back(of_node[&node]); });
  return in_order;
}

double Model::SmallestShare(std::span<const double> statistics) const {
  const std::span<const double> weights =
      statistics.subspan(root().place().statistics.offset + Node::kComponentWeights,
                         static_cast<size_t>(root().components()));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  return total > 0 ? std::ranges::min(weights.first(root().real_components())) / total : 1;
}

bool Model::HasChoice() const {
  return std::ranges::any_of(nodes_, [](const auto& node) { return node->components() > 1; });
}

bool Model::HasStates() const { return root().decodable() != nullptr; }

bool Model::HasRidge() const {
  return std::ranges::any_of(units_, [](const Unit& unit) { return unit.prior.ridge > 0; });
}

bool Model::ScoresABound() const {
  return std::ranges::any_of(inputs_,
                             [](const Input& input) { return input.family->scores_a_bound; });
}

bool Model::TakesNewtonSteps() const { return std::ranges::any_of(inputs_, &Input::is_predictor); }

int64_t Model::CountFreeParameters() const {
  // As in mclust, the volume that the noise spreads over counts as one parameter.
  const auto takes_range = [](const Unit& unit) { return TakesRange(*unit.spec); };
  int64_t count = std::ranges::any_of(units_, takes_range) ? 1 : 0;
  for (const UnitGroup& group : groups_) {
    for (const int member : group.units) {
      const Unit& unit = units_[member];
      for (const ParameterBlock& block : unit.blocks) {
        const bool counted_before = member != group.units[0] && IsTied(*unit.spec, block.info.name);
        if (!block.is_fixed && !counted_before)
          count += DegreesOfFreedom(block.info, FindParameter(*unit.spec, block.info.name));
      }
    }
  }
  for (const FormGroup& group : form_groups_)
    count -= (std::ssize(group.covariances) - 1) * group.form.SharedDimension(group.columns);
  return count;
}

absl::Status Model::CheckComplete() const {
  for (const ParameterBlock& block : blocks_) {
    const v1::ModelSpec& spec = *units_[block.unit].spec;
    if (!block.info.is_summary() && FindParameter(spec, block.info.name) == nullptr)
      return BadInput(Summarise(spec), " has no value for ", block.info.name);
  }
  for (const Unit& unit : units_) {
    for (const char* end : {kLowerSetting, kUpperSetting}) {
      if (TakesRange(*unit.spec) && FindOption(*unit.spec, end) == nullptr)
        return BadInput(Summarise(*unit.spec), " has no value for ", end);
    }
  }
  return absl::OkStatus();
}

void Model::ApplyStartingValues(std::span<double> parameters) const {
  for (const ParameterBlock& block : blocks_) {
    if (const v1::Parameter* given = FindParameter(*units_[block.unit].spec, block.info.name))
      std::ranges::copy(given->values(), block.In(parameters).begin());
  }
}

AlignedVector<double> Model::Prepare(std::span<const double> parameters, ThreadPool* pool) const {
  AlignedVector<double> coefficients(sizes_.coefficients);
  const auto values_of = [this](int64_t i) { return units_[i].node->place().coefficients.size; };
  ForEachItem(pool, std::ssize(units_), values_of, [&](int64_t i) {
    PausableTask::PausePoint();
    const Unit& unit = units_[i];
    unit.node->Prepare(unit.Parameters(parameters.data()),
                       unit.node->place().coefficients.In(coefficients.data())[unit.copy]);
  });
  for (const auto& node : nodes_) {
    if (node->place().is_interleaved)
      TransposeInPlace(node->place().coefficients.In(coefficients.data()));
  }
  return coefficients;
}

void Model::Deinterleave(std::span<double> statistics) const {
  for (const auto& node : nodes_) {
    if (node->place().is_interleaved)
      TransposeInPlace(node->place().statistics.InterleavedIn(statistics.data()));
  }
}

std::vector<const Unit*> Model::UnitsParentsFirst() const {
  absl::flat_hash_map<const v1::ModelSpec*, const Unit*> unit_of;
  for (const Unit& unit : units_) unit_of[unit.spec] = &unit;
  std::vector<const Unit*> in_order;
  ForEachNode(spec_, [&](const v1::ModelSpec& node) { in_order.push_back(unit_of[&node]); });
  return in_order;
}

v1::ModelSpec Model::Describe(std::span<const double> parameters) const {
  const std::vector<const Unit*> in_order = UnitsParentsFirst();
  v1::ModelSpec described = spec_;
  auto next = in_order.begin();
  ForEachNode(described, [&](v1::ModelSpec& node) {
    const double* values = (*next++)->Parameters(parameters.data());
    node.clear_parameters();
    for (const ParameterInfo& info : ParametersOf(node)) {
      v1::Parameter& parameter = *node.add_parameters();
      parameter.set_name(std::string(info.name));
      parameter.mutable_shape()->Add(info.shape.begin(), info.shape.end());
      parameter.mutable_values()->Add(values, values + info.size());
      values += info.size();
    }
  });
  return described;
}

}  // namespace emfold
