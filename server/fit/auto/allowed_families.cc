#include "server/fit/auto/allowed_families.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "server/fit/auto/left_out_columns.h"
#include "worker/model/math/rounding.h"

namespace emfold {
namespace {

using Base = ColumnFamily::Base;

// Up to this many values are labels at the first guess.
constexpr int kMaxValuesGuessedLabels = 8;
// On fewer values than this, a density can only imitate labels.
constexpr int kMinValuesOfDensity = 5;
constexpr int kMaxTrials = 20;
constexpr double kMinShareOfZeros = 0.05;

double ShareOf(double value, const ColumnSummary& summary) {
  if (summary.sample.empty()) return 0;
  return static_cast<double>(std::ranges::count(summary.sample, value)) /
         static_cast<double>(summary.sample.size());
}

// For whole numbers the greatest common divisor of the gaps, and otherwise the least gap. The
// profile's own resolution lets some cells lie off its lattice, which would flatter a density.
double StepOf(const ColumnFacts& facts) {
  const std::vector<double>& sample = facts.summary->sample;
  const double range = facts.greatest() - facts.least();
  const bool are_whole = facts.are_whole();
  if (sample.empty() || sample.front() == sample.back()) return are_whole ? 1 : range / 1000;
  double step = range;
  for (size_t i = 1; i < sample.size(); ++i) {
    double gap = sample[i] - sample[i - 1];
    if (!are_whole && gap > 0) step = std::min(step, gap);
    while (are_whole && gap > 0) step = std::exchange(gap, std::fmod(step, gap));
  }
  return step;
}

bool MayBeLabels(const ColumnFacts& facts) {
  return facts.column().has_category_count() && facts.distinct() <= kFewValues &&
         (facts.Repeats(3) || facts.is_weighted);
}

// Counts come near 0, which measurements in whole units do not.
bool ComesNearZero(const ColumnFacts& facts) {
  const double least = facts.least();
  const double mean = facts.summary->mean;
  return least <= std::max(mean / 3, 1.0) && (least <= 10 || mean < 100);
}

bool MayBeCounts(const ColumnFacts& facts) {
  return facts.are_whole() && facts.least() >= 0 &&
         (ComesNearZero(facts) || facts.summary->mean < 100);
}

// A scale of ratings ends at a value that is still common, while counts tail off.
bool EndsAbruptly(const ColumnFacts& facts) {
  const double greatest = facts.greatest();
  if (greatest > kMaxTrials) return false;
  int64_t cells = 0;
  for (int i = 0; i < facts.info->label_counts_size(); ++i) {
    if (ParseNumber(facts.info->labels(i)) == greatest) cells += facts.info->label_counts(i);
  }
  return cells >= 4 && 100 * cells >= facts.present();
}

bool MayBeRatings(const ColumnFacts& facts) {
  const double greatest = facts.greatest();
  return MayBeCounts(facts) &&
         (EndsAbruptly(facts) || greatest == 5 || greatest == 10 || greatest == kMaxTrials);
}

bool HasHeapAtZero(const ColumnFacts& facts) {
  return facts.least() == 0 && ShareOf(0, *facts.summary) >= kMinShareOfZeros &&
         FindHeap(facts.summary->sample) == 0.0;
}

void AddCounts(const ColumnFacts& facts, AutoColumn& column) {
  const bool has_zeros = ShareOf(0, *facts.summary) >= kMinShareOfZeros;
  for (const Base base : {Base::kPoisson, Base::kNegativeBinomial}) {
    column.families.push_back({.base = base});
    if (has_zeros) column.families.push_back({.base = base, .is_zero_inflated = true});
  }
  if (!MayBeRatings(facts)) return;
  column.families.push_back({.base = Base::kBinomial});
  column.trials = static_cast<int>(facts.greatest());
}

void AddDensities(const ColumnFacts& facts, AutoColumn& column) {
  const ColumnSummary& summary = *facts.summary;
  // A component of any plain density would collapse onto a heap of zeros.
  if (!HasHeapAtZero(facts)) {
    column.families.push_back({.base = Base::kGaussian});
    column.may_join_block =
        summary.sample.empty() || ShareOf(summary.Quantile(0.5), summary) <= 0.5;
  }
  if (facts.least() < 0) return;
  const bool has_zeros = facts.least() == 0;
  column.families.push_back({.base = Base::kLognormal, .is_zero_inflated = has_zeros});
  column.families.push_back({.base = Base::kGamma, .is_zero_inflated = has_zeros});
  if (facts.greatest() <= 1)
    column.families.push_back({.base = Base::kBeta, .is_zero_inflated = has_zeros});
}

ColumnFamily GuessDensity(const ColumnFacts& facts) {
  const ColumnSummary& summary = *facts.summary;
  const double least = facts.least();
  const bool are_proportions =
      least >= 0 && facts.greatest() <= 1 && facts.greatest() - least > 0.5;
  if (are_proportions) return {.base = Base::kBeta, .is_zero_inflated = least == 0};
  if (HasHeapAtZero(facts)) return {.base = Base::kGamma, .is_zero_inflated = true};
  if (summary.sample.empty()) return {.base = Base::kGaussian};
  const double median = summary.Quantile(0.5);
  const bool is_skewed = summary.Quantile(0.95) - median > 2.5 * (median - summary.Quantile(0.05));
  return {.base = least > 0 && is_skewed ? Base::kLognormal : Base::kGaussian};
}

ColumnFamily GuessFamily(const ColumnFacts& facts) {
  if (MayBeLabels(facts) && facts.Repeats(3) && facts.distinct() <= kMaxValuesGuessedLabels)
    return {.base = Base::kCategorical};
  if (!MayBeCounts(facts) || !ComesNearZero(facts)) return GuessDensity(facts);
  if (EndsAbruptly(facts)) return {.base = Base::kBinomial};
  const bool is_overdispersed = facts.summary->variance > 1.5 * facts.summary->mean;
  return {.base = is_overdispersed ? Base::kNegativeBinomial : Base::kPoisson};
}

void AllowForQuantities(const ColumnFacts& facts, AutoColumn& column) {
  const bool may_be_labels = MayBeLabels(facts);
  if (may_be_labels) column.families.push_back({.base = Base::kCategorical});
  if (may_be_labels && facts.distinct() == 2) return;
  if (MayBeCounts(facts)) AddCounts(facts, column);
  if (!may_be_labels ||
      (facts.distinct() >= kMinValuesOfDensity && !AreExactLevels(facts.summary->sample)))
    AddDensities(facts, column);
  const auto guess = std::ranges::find(column.families, GuessFamily(facts));
  if (guess != column.families.end()) std::rotate(column.families.begin(), guess, guess + 1);
}

}  // namespace

AutoColumn AllowFamilies(const ColumnFacts& facts, bool is_list) {
  AutoColumn column;
  column.is_list = is_list;
  const bool has_numbers = facts.summary != nullptr;
  if (has_numbers) {
    column.reaches_one = facts.greatest() == 1;
    column.range = facts.greatest() - facts.least();
    column.resolution = StepOf(facts);
  }
  if (has_numbers && facts.are_whole() && facts.least() == 0 && facts.greatest() == 1) {
    column.families.push_back({.base = Base::kBernoulli});
  } else if (!has_numbers || (HoldsCodes(facts) && facts.column().has_category_count())) {
    column.families.push_back({.base = is_list ? Base::kMultinomial : Base::kCategorical});
  } else {
    AllowForQuantities(facts, column);
  }
  column.labels = facts.column().category_count();
  if (is_list) {
    column.families.resize(1);
    column.may_join_block = false;
  }
  return column;
}

}  // namespace emfold
