#include "worker/model/estep/resampling.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace emfold {
namespace {

constexpr int kRows = 200'000;

std::vector<double> Resampled(double weight, bool are_copies) {
  std::vector<double> weights(kRows, weight);
  ResampleWeights(KeyedRandom(7), are_copies, 0, weights);
  return weights;
}

void ExpectPoisson(const std::vector<double>& weights, double mean, double unit) {
  double probability = std::exp(-mean);
  for (int count = 0; count < 8; ++count) {
    const double expected = kRows * probability;
    EXPECT_NEAR(static_cast<double>(std::ranges::count(weights, count * unit)), expected,
                4.5 * std::sqrt(expected))
        << count;
    probability *= mean / (count + 1);
  }
}

TEST(ResampleWeights, CountsRowsAndCopiesAsPoisson) {
  ExpectPoisson(Resampled(1, /*are_copies=*/true), 1, 1);
  ExpectPoisson(Resampled(3, /*are_copies=*/true), 3, 1);
  ExpectPoisson(Resampled(2.5, /*are_copies=*/false), 1, 2.5);
  EXPECT_EQ(std::ranges::max(Resampled(0, /*are_copies=*/true)), 0);
}

TEST(ResampleWeights, DependsOnTheObservationAndNotOnItsBlock) {
  for (const double weight : {1.0, 3.0}) {
    const std::vector<double> whole = Resampled(weight, /*are_copies=*/true);
    std::vector<double> block(100, weight);
    ResampleWeights(KeyedRandom(7), /*are_copies=*/true, 1234, block);
    EXPECT_TRUE(std::ranges::equal(block, std::span(whole).subspan(1234, 100)));
  }
}

}  // namespace
}  // namespace emfold
