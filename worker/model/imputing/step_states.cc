#include "worker/model/imputing/step_states.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "worker/model/hidden/stationary.h"

namespace emfold {

UnitTree::UnitTree(const Model& model) {
  for (const Unit& unit : model.units()) unit_of_[unit.spec] = &unit;
  root_ = unit_of_.at(&model.spec());
}

StepStates::StepStates(const UnitTree& tree, const Unit& unit, const double* parameters)
    : unit_(&unit), parameters_(parameters), reader_(*unit.spec) {
  for (int k = 0; k < std::max(unit.node->components(), 1); ++k)
    states_.push_back(&tree.ChildOf(unit, k));
  if (StartsStationary(*unit.spec)) {
    // A model that was written by hand need not give `initial`.
    initial_ = StationaryDistribution(size(), unit.Values(ParameterRole::kTransitions, parameters));
  } else if (const double* given = unit.Values(ParameterRole::kInitial, parameters)) {
    initial_.assign(given, given + size());
  }
}

std::vector<double> StepStates::TransitionsInto(Draw& draw) const {
  return TransitionsGiven(
      reader_.Terms(unit_->node->place(), unit_->Values(ParameterRole::kPredictorMean, parameters_),
                    unit_->Values(ParameterRole::kPredictorVariance, parameters_), draw));
}

std::vector<double> StepStates::TransitionsInto(const Block& page, int step) const {
  return TransitionsGiven(reader_.Terms(unit_->node->place(), page, step));
}

std::vector<double> StepStates::TransitionsGiven(const std::vector<TermValue>& terms) const {
  if (size() == 1) return {1.0};
  const int64_t cells = int64_t{size()} * size();
  const double* intercept = unit_->Values(ParameterRole::kIntercept, parameters_);
  if (intercept == nullptr) {
    const double* constant = unit_->Values(ParameterRole::kTransitions, parameters_);
    return {constant, constant + cells};
  }
  std::vector<double> matrix(intercept, intercept + cells);
  const double* slopes = unit_->Values(ParameterRole::kSlopes, parameters_);
  for (const auto [term, value] : terms) {
    for (int64_t j = 0; j < cells; ++j) matrix[j] += value * slopes[(term * cells) + j];
  }
  for (int64_t first = 0; first < cells; first += size()) {
    const std::span<double> row = std::span(matrix).subspan(first, size());
    const double top = std::ranges::max(row);
    for (double& logit : row) logit = std::exp(logit - top);
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& share : row) share /= sum;
  }
  return matrix;
}

}  // namespace emfold
