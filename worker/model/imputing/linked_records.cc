#include "worker/model/imputing/linked_records.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "worker/model/combinators/columns.h"

namespace emfold {

bool IsGaussianLine(const Unit& unit) {
  const auto is_plain = [](const Covariate& each) {
    return each.kind == Covariate::Kind::kPredictor && each.levels == nullptr && each.lag == 0;
  };
  return unit.family->equations != nullptr &&
         unit.Find(ParameterRole::kDegreesOfFreedom) == nullptr && HasPredictors(*unit.spec) &&
         std::ranges::all_of(CovariatesOf(*unit.spec), is_plain);
}

LinkedRecords::LinkedRecords(const BoundModel& bound) : bound_(bound), tree_(bound.model()) {
  for (const Unit& unit : bound.model().units()) {
    if (unit.family->kind != Family::Kind::kProduct) continue;
    LinkedRecord& record = records_[unit.node];
    if (unit.copy == 0) {
      record.predictors = DescribedPredictors(unit);
      record.is_linear = IsLinearIn(record.predictors);
    }
    record.copies.push_back(&unit);
  }
}

std::vector<int> LinkedRecords::DescribedPredictors(const Unit& record) const {
  const Placement& place = record.node->place();
  absl::flat_hash_set<const EncodedColumn*> described;
  for (int j = place.first_input; j < place.end_input; ++j) {
    const Input& input = bound_.model().inputs()[j];
    if (!input.is_predictor && input.use.level == record.level)
      described.insert(bound_.inputs()[j].source);
  }
  std::vector<int> predictors;
  for (int j = place.first_input; j < place.end_input; ++j) {
    const BoundInput& input = bound_.inputs()[j];
    if (!input.is_predictor || bound_.model().inputs()[j].covariate.lag > 0) continue;
    if (described.erase(input.source) > 0) predictors.push_back(j);
  }
  return predictors;
}

bool LinkedRecords::IsLinearIn(const std::vector<int>& predictors) const {
  const auto source_of = [this](int input) { return bound_.inputs()[input].source; };
  for (const Unit& unit : bound_.model().units()) {
    if (unit.copy > 0 || IsGaussianLine(unit)) continue;
    const int end = unit.node->place().end_input;
    for (auto input = static_cast<int>(end - std::ssize(CovariatesOf(*unit.spec))); input < end;
         ++input) {
      if (std::ranges::count(predictors, source_of(input), source_of) > 0) return false;
    }
  }
  return true;
}

std::vector<int> LinkedRecords::RowsLackingPredictors(const Node& record,
                                                      const Block& block) const {
  const auto linked = records_.find(&record);
  std::vector<int> rows;
  for (int i = 0; linked != records_.end() && i < block.real_rows; ++i) {
    const auto is_missing = [&](int input) { return block.IsMissing(input, i); };
    if (std::ranges::any_of(linked->second.predictors, is_missing)) rows.push_back(i);
  }
  return rows;
}

const std::vector<int>& LinkedRecords::OrderOf(const Unit& record) {
  const auto [entry, is_new] = orders_.try_emplace(&record);
  if (is_new) entry->second = DrawingOrder(*record.spec);
  return entry->second;
}

const std::vector<LinearEquation>& LinkedRecords::EquationsOf(const Unit& unit,
                                                              const Frame& frame) {
  const auto [entry, is_new] = equations_.try_emplace(&unit);
  if (is_new) entry->second = unit.family->equations(*unit.spec, unit.Parameters(frame.parameters));
  return entry->second;
}

const std::vector<NormalSlice>& LinkedRecords::SlicesOf(const Unit& unit, const Frame& frame,
                                                        int count, bool of_cell) {
  const auto [entry, is_new] = slices_.try_emplace({&unit, count, of_cell});
  if (!is_new) return entry->second;
  const double* df = unit.Values(ParameterRole::kDegreesOfFreedom, frame.parameters);
  return entry->second = of_cell ? SliceDistribution(bound_.model(), unit, frame, count)
                                 : SliceHiddenScale(*df, count);
}

}  // namespace emfold
