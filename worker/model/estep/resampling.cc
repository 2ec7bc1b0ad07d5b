#include "worker/model/estep/resampling.h"

#include <array>
#include <cmath>
#include <numbers>
#include <random>

namespace emfold {
namespace {

// Poisson(1) passes this less than once in 10^13 draws.
constexpr int kMaxCount = 16;
// The counts below this make up 98% of the draws.
constexpr int kCommonCounts = 4;

// Entry k is P(X <= k) 2^64, for X from Poisson(1).
constexpr std::array<uint64_t, kMaxCount> kThresholds = [] {
  std::array<uint64_t, kMaxCount> thresholds = {};
  double probability = 1 / std::numbers::e;
  double total = 0;
  for (int k = 0; k < kMaxCount; ++k) {
    total += probability;
    probability /= k + 1;
    thresholds[k] = static_cast<uint64_t>(total * 0x1p64);
  }
  return thresholds;
}();

// The common counts take no branch, which would be mispredicted for every other row.
int CountWithMeanOne(uint64_t bits) {
  int count = 0;
  for (int k = 0; k < kCommonCounts; ++k) count += static_cast<int>(bits >= kThresholds[k]);
  while (count >= kCommonCounts && count < kMaxCount && bits >= kThresholds[count]) ++count;
  return count;
}

double CountWithMean(double mean, KeyedRandom random) {
  // Past this mean the distribution is normal, and a count might not fit an integer.
  constexpr double kLargeMean = 1e9;
  if (mean > kLargeMean) return mean + (std::sqrt(mean) * std::normal_distribution()(random));
  return static_cast<double>(std::poisson_distribution<int64_t>(mean)(random));
}

}  // namespace

void ResampleWeights(KeyedRandom random, bool are_copies, uint64_t first,
                     std::span<double> weights) {
  for (uint64_t observation = first; double& weight : weights) {
    if (weight == 1 || !are_copies) {
      weight *= CountWithMeanOne(random.At(observation));
    } else if (weight > 0) {
      weight = CountWithMean(weight, random.For(observation));
    }
    ++observation;
  }
}

}  // namespace emfold
