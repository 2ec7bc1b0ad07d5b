// The stationary distribution against its definition, and its gradient against differences.
#include "worker/model/hidden/stationary.h"

#include <cmath>
#include <vector>

#include "gtest/gtest.h"

namespace emfold {
namespace {

constexpr int kStates = 3;

// The first row, of initial probabilities, is not read.
std::vector<double> Table() { return {0, 0, 0, 0.7, 0.3, 0, 0.1, 0.5, 0.4, 0.2, 0.2, 0.6}; }

TEST(StationaryTest, IsUnchangedByAStep) {
  const std::vector<double> table = Table();
  const std::vector<double> pi = StationaryDistribution(kStates, &table[kStates]);
  EXPECT_NEAR(pi[0] + pi[1] + pi[2], 1, 1e-15);
  for (int j = 0; j < kStates; ++j) {
    double next = 0;
    for (int i = 0; i < kStates; ++i) next += pi[i] * table[((1 + i) * kStates) + j];
    EXPECT_NEAR(next, pi[j], 1e-15);
  }
}

TEST(StationaryTest, StaysAccurateForAChainThatRarelyMoves) {
  const std::vector<double> transitions = {1, 1e-80, 3e-80, 1};
  EXPECT_DOUBLE_EQ(StationaryDistribution(2, transitions.data())[0], 0.75);
}

TEST(StationaryTest, FindsAStateThatCannotBeReachedOrLeft) {
  EXPECT_TRUE(IsIrreducible(kStates, &Table()[kStates]));
  EXPECT_FALSE(IsIrreducible(2, std::vector<double>({1, 0, 0.5, 0.5}).data()));
  EXPECT_FALSE(IsIrreducible(2, std::vector<double>({0.5, 0.5, 0, 1}).data()));
}

TEST(StationaryTest, GradientMatchesDifferences) {
  const std::vector<double> counts = {4, 1, 7, 5, 2, 0, 3, 3, 1, 2, 6, 4};
  const auto objective = [&counts](int from, double shift) {
    std::vector<double> at = Table();
    at[from] += shift;
    at[from + 1] -= shift;
    const std::vector<double> pi = StationaryDistribution(kStates, &at[kStates]);
    double sum = 0;
    for (int j = 0; j < std::ssize(at); ++j)
      sum += counts[j] > 0 ? counts[j] * std::log(j < kStates ? pi[j] : at[j]) : 0;
    return sum;
  };
  std::vector<double> gradient(counts.size());
  StationaryChainGradient(Table().data(), kStates, counts.data(), gradient.data());
  for (const int j : {3, 6, 7, 9, 10}) {
    EXPECT_NEAR(gradient[j] - gradient[j + 1], (objective(j, 1e-6) - objective(j, -1e-6)) / 2e-6,
                1e-6);
  }
}

}  // namespace
}  // namespace emfold
