#include "worker/model/results/pattern_counts.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "worker/base/pausable_task.h"

namespace emfold {
namespace {

// Stands for the number of patterns when they exceed the capacity.
constexpr double kTooMany = -1;

// The rows that a word has bits for, and the mean size of a table up to which bits are faster.
constexpr unsigned kRowsOfWord = 64;
constexpr int64_t kMaxCellsForBits = 64;

// Returns -1 for a missing cell. A yes/no item is read as numbers.
int LevelOf(const BoundInput& input, int64_t cell) {
  if (input.codes != nullptr) return input.CategoryOf(cell) - 1;
  const double number = input.numbers[cell];
  return number == 0 || number == 1 ? static_cast<int>(number) : -1;
}

void SetBits(std::span<const int> levels, std::span<const int> answers, unsigned bit,
             std::span<uint64_t> words) {
  for (size_t j = 0, first = 0; j < answers.size(); first += levels[j++]) {
    if (answers[j] >= 0) words[first + answers[j]] |= uint64_t{1} << bit;
  }
}

// Adds the rows of the words to the tables of pairs, and clears the words.
void CountPairsOfBits(std::span<const int> levels, std::span<uint64_t> words,
                      std::span<double> counts) {
  size_t cell = 0;
  for (size_t a = 0, of_a = 0; a < levels.size(); of_a += levels[a++]) {
    for (size_t b = a + 1, of_b = of_a + levels[a]; b < levels.size(); of_b += levels[b++]) {
      for (const uint64_t left : words.subspan(of_a, levels[a])) {
        for (const uint64_t right : words.subspan(of_b, levels[b]))
          counts[cell++] += std::popcount(left & right);
      }
    }
  }
  std::ranges::fill(words, 0);
}

}  // namespace

PatternCounts::PatternCounts(std::vector<int> inputs, std::vector<int> levels, int64_t capacity)
    : inputs_(std::move(inputs)), levels_(std::move(levels)), capacity_(capacity) {
  int64_t earlier_levels = 0;
  for (const int own : levels_) {
    pair_cells_ += earlier_levels * own;
    earlier_levels += own;
  }
}

void PatternCounts::Count(const BoundModel& bound, Range observations,
                          std::span<double> counts) const {
  absl::flat_hash_map<int64_t, double> weight_of_key;
  std::vector<int> answers(inputs_.size());
  const int64_t pairs = std::ssize(levels_) * (std::ssize(levels_) - 1) / 2;
  const bool uses_bits = pair_cells_ <= kMaxCellsForBits * pairs;
  // A word for each level of each item, with a bit for each waiting row of weight 1.
  std::vector<uint64_t> words(std::accumulate(levels_.begin(), levels_.end(), size_t{0}));
  unsigned waiting = 0;
  const int64_t first = bound.shard().observations().begin;
  for (int64_t observation = observations.begin; observation < observations.end; ++observation) {
    if (observation % kBlockRows == 0) PausableTask::PausePoint();
    const double weight = bound.weights()[observation];
    if (weight == 0) continue;
    for (size_t j = 0; j < answers.size(); ++j)
      answers[j] = LevelOf(bound.inputs()[inputs_[j]], observation - first);
    if (uses_bits && weight == 1) {
      SetBits(levels_, answers, waiting, words);
      waiting = (waiting + 1) % kRowsOfWord;
      if (waiting == 0) CountPairsOfBits(levels_, words, counts);
    } else {
      CountPairs(answers, weight, counts);
    }
    if (std::ranges::min(answers) < 0) continue;
    counts[pair_cells_ + kCompleteRows] += weight;
    if (capacity_ == 0) continue;
    int64_t key = 0;
    for (size_t j = 0; j < answers.size(); ++j) key = (key * levels_[j]) + answers[j];
    weight_of_key[key] += weight;
  }
  if (waiting > 0) CountPairsOfBits(levels_, words, counts);
  std::vector<Pattern> patterns;
  patterns.reserve(weight_of_key.size());
  for (const auto& [key, weight] : weight_of_key)
    patterns.push_back({.key = key, .weight = weight});
  std::ranges::sort(patterns, {}, &Pattern::key);
  Store(patterns, counts);
}

void PatternCounts::CountPairs(std::span<const int> answers, double weight,
                               std::span<double> counts) const {
  int64_t table = 0;
  for (size_t a = 0; a < answers.size(); ++a) {
    for (size_t b = a + 1; b < answers.size(); ++b) {
      if (answers[a] >= 0 && answers[b] >= 0)
        counts[table + (int64_t{answers[a]} * levels_[b]) + answers[b]] += weight;
      table += int64_t{levels_[a]} * levels_[b];
    }
  }
}

void PatternCounts::Merge(std::span<double> left, std::span<const double> right) const {
  for (int64_t j = 0; j <= pair_cells_ + kCompleteRows; ++j) left[j] += right[j];
  const std::optional<std::vector<Pattern>> of_left = Patterns(left);
  const std::optional<std::vector<Pattern>> of_right = Patterns(right);
  if (!of_left || !of_right) {
    left[pair_cells_ + kPatternCount] = kTooMany;
    return;
  }
  std::vector<Pattern> both;
  both.reserve(of_left->size() + of_right->size());
  std::ranges::merge(*of_left, *of_right, std::back_inserter(both), {}, &Pattern::key,
                     &Pattern::key);
  size_t distinct = 0;
  for (const Pattern& pattern : both) {
    if (distinct > 0 && both[distinct - 1].key == pattern.key) {
      both[distinct - 1].weight += pattern.weight;
    } else {
      both[distinct++] = pattern;
    }
  }
  both.resize(distinct);
  Store(both, left);
}

std::optional<std::vector<PatternCounts::Pattern>> PatternCounts::Patterns(
    std::span<const double> counts) const {
  const double count = counts[pair_cells_ + kPatternCount];
  if (count == kTooMany) return std::nullopt;
  std::vector<Pattern> patterns(static_cast<size_t>(count));
  int64_t next = pair_cells_ + kPatterns;
  for (Pattern& pattern : patterns) {
    pattern.key = static_cast<int64_t>(counts[next++]);
    pattern.weight = counts[next++];
  }
  return patterns;
}

void PatternCounts::Store(std::span<const Pattern> patterns, std::span<double> counts) const {
  if (std::ssize(patterns) > capacity_) {
    counts[pair_cells_ + kPatternCount] = kTooMany;
    return;
  }
  counts[pair_cells_ + kPatternCount] = static_cast<double>(patterns.size());
  int64_t next = pair_cells_ + kPatterns;
  for (const Pattern& pattern : patterns) {
    counts[next++] = static_cast<double>(pattern.key);
    counts[next++] = pattern.weight;
  }
}

}  // namespace emfold
