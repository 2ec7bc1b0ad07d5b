#include "worker/model/estep/unseen_labels.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace emfold {
namespace {

// Zeros are skipped, because an unseen label must not make its row impossible.
double LeastPositive(std::span<const double> probabilities) {
  double least = 0;
  for (const double probability : probabilities) {
    if (probability > 0 && (least == 0 || probability < least)) least = probability;
  }
  return least;
}

}  // namespace

bool HasUnseenLabel(const Block& block, int row) {
  for (int j = 0; j < std::ssize(block.inputs); ++j) {
    if (!block.inputs[j].has_unseen_labels || block.inputs[j].is_predictor) continue;
    const Range cells = block.CellsOf(j, row);
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      if (block.inputs[j].IsUnseen(cell)) return true;
    }
  }
  return false;
}

UnseenLabels::UnseenLabels(const BoundModel& bound, const double* parameters,
                           const double* coefficients)
    : bound_(bound), parameters_(parameters), coefficients_(coefficients) {
  absl::flat_hash_map<const EncodedColumn*, int> first_of_source;
  for (int j = 0; j < std::ssize(bound.inputs()); ++j) {
    const BoundInput& input = bound.inputs()[j];
    if (input.has_unseen_labels && !input.is_predictor)
      first_of_column_[j] = first_of_source.try_emplace(input.source, j).first->second;
  }
}

int UnseenLabels::Weigh(Evaluator& evaluator) {
  if (first_of_column_.empty()) return 0;
  probabilities_.clear();
  int observations = 0;
  for (int i = 0; i < evaluator.block().real_rows; ++i)
    observations += HasUnseenLabel(evaluator.block(), i) ? 1 : 0;
  if (observations == 0) return 0;
  evaluator.Impute(parameters_, coefficients_, *this);
  for (const auto& [place, known] : std::exchange(known_labels_, {}))
    probabilities_[{first_of_column_[place.first], place.second}] += LeastPositive(known);
  return observations;
}

double UnseenLabels::LogProbabilityIn(const Block& block, int row) const {
  if (probabilities_.empty()) return 0;
  double sum = 0;
  for (const auto& [input, first] : first_of_column_) {
    if (input != first) continue;
    const Range cells = block.CellsOf(input, row);
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      if (const auto found = probabilities_.find({input, cell}); found != probabilities_.end())
        sum += std::log(std::max(found->second, std::numeric_limits<double>::min()));
    }
  }
  return sum;
}

void UnseenLabels::AddLabels(int input, int64_t cell, double weight,
                             std::span<const double> probabilities) {
  if (!bound_.inputs()[input].IsUnseen(cell)) return;
  if (probabilities.size() > kMaxLabelsToMix) {
    const auto [least, is_new] = least_of_distribution_.try_emplace(probabilities.data());
    if (is_new) least->second = LeastPositive(probabilities);
    probabilities = {&least->second, 1};
  }
  std::vector<double>& sums = known_labels_[{input, cell}];
  sums.resize(probabilities.size());
  for (size_t j = 0; j < sums.size(); ++j) sums[j] += weight * probabilities[j];
}

// AddLabels uses the values at once, so they need no copy. But other values may have had the same
// address, so the cached minimum is dropped.
std::span<const double> UnseenLabels::Keep(std::span<const double> values) {
  least_of_distribution_.erase(values.data());
  return values;
}

}  // namespace emfold
