// Counts how often each response pattern of some categorical items occurs, and each pair of
// answers. PatternPass fills one array for each chunk and merges them, and GoodnessOfFit reads the
// total.
//
// A pattern's key is its position in the full table, with the first item changing slowest. Only the
// patterns that occur are kept, up to a fixed capacity, so the array does not grow with the data.
// It holds the two-way tables, the weight of the complete rows, the number of patterns, and then
// the key and the weight of each pattern in the order of the keys.
#ifndef EMFOLD_WORKER_MODEL_RESULTS_PATTERN_COUNTS_H_
#define EMFOLD_WORKER_MODEL_RESULTS_PATTERN_COUNTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "worker/base/range.h"
#include "worker/model/estep/bound_model.h"

namespace emfold {

class PatternCounts {
 public:
  struct Pattern {
    int64_t key;
    double weight;
  };

  // Each item is one of the model's inputs, with its number of levels. A capacity of 0 counts only
  // the pairs. Otherwise a double must hold every key exactly.
  PatternCounts(std::vector<int> inputs, std::vector<int> levels, int64_t capacity);

  const std::vector<int>& inputs() const { return inputs_; }
  const std::vector<int>& levels() const { return levels_; }
  int64_t capacity() const { return capacity_; }
  int64_t size() const { return pair_cells_ + kPatterns + (2 * capacity_); }

  // `counts` must start as zeros.
  void Count(const BoundModel& bound, Range observations, std::span<double> counts) const;
  void Merge(std::span<double> left, std::span<const double> right) const;

  // The row-major table of each pair, end to end: (0, 1), (0, 2) and so on, and then (1, 2).
  std::span<const double> PairTables(std::span<const double> counts) const {
    return counts.first(pair_cells_);
  }
  double CompleteRows(std::span<const double> counts) const {
    return counts[pair_cells_ + kCompleteRows];
  }
  // Absent if they exceeded the capacity.
  std::optional<std::vector<Pattern>> Patterns(std::span<const double> counts) const;

 private:
  // Positions after the two-way tables.
  enum Position : uint8_t { kCompleteRows, kPatternCount, kPatterns };

  void CountPairs(std::span<const int> answers, double weight, std::span<double> counts) const;
  void Store(std::span<const Pattern> patterns, std::span<double> counts) const;

  std::vector<int> inputs_;
  std::vector<int> levels_;
  int64_t capacity_;
  int64_t pair_cells_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_PATTERN_COUNTS_H_
