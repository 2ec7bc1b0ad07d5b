#include "worker/model/node/manifold.h"

#include <gmock/gmock.h>

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

namespace emfold {
namespace {

struct Example {
  std::string name;
  Domain domain;
  int width;
  std::vector<double> values;
  int64_t dimension;
  // The positions of the values that no step may move.
  std::vector<int> structural;
};

class Manifolds : public testing::TestWithParam<Example> {
 protected:
  static const Manifold& manifold() { return Manifold::Of(GetParam().domain); }

  // The example's values after a step that differs from one coordinate to the next.
  static std::vector<double> Stepped(double length) {
    std::vector<double> values = GetParam().values;
    std::vector<double> free(values.size());
    manifold().ToFree(values, GetParam().width, free);
    for (double& coordinate : free) coordinate += length *= -1.1;
    manifold().FromFree(free, GetParam().width, values);
    return values;
  }
};

TEST_P(Manifolds, TheTwoMapsAreInverses) {
  EXPECT_THAT(Stepped(0), testing::Pointwise(testing::DoubleNear(1e-14), GetParam().values));
}

TEST_P(Manifolds, ALongStepStaysValidAndKeepsWhatIsStructural) {
  const std::vector<double> values = Stepped(3);
  EXPECT_NE(values, GetParam().values);
  EXPECT_EQ(manifold().Check(values, GetParam().width), absl::OkStatus());
  for (const int j : GetParam().structural) EXPECT_EQ(values[j], GetParam().values[j]);
}

TEST_P(Manifolds, CountsOnlyWhatIsFree) {
  const Example& example = GetParam();
  EXPECT_EQ(manifold().Dimension(std::ssize(example.values), example.width, example.values),
            example.dimension);
}

TEST_P(Manifolds, HasOneMinimalCoordinateForEachValueThatCanMove) {
  const Example& example = GetParam();
  // A rate of 0 counts as a parameter, but is on the edge.
  const int on_edge = example.domain == Domain::kNonNegative ? 1 : 0;
  EXPECT_EQ(std::ssize(manifold().MinimalEntries(example.values, example.width)),
            example.dimension - on_edge);
}

TEST_P(Manifolds, TheChainRuleMatchesDifferences) {
  const Example& example = GetParam();
  std::vector<double> free(example.values.size());
  manifold().ToFree(example.values, example.width, free);
  // The derivative of the sum of (j + 1)^2 times value j.
  std::vector<double> slopes(free.size());
  for (size_t j = 0; j < slopes.size(); ++j) slopes[j] = static_cast<double>((j + 1) * (j + 1));
  const auto function = [&](int64_t entry, double step) {
    std::vector<double> moved = free;
    std::vector<double> values = example.values;
    moved[entry] += step;
    manifold().FromFree(moved, example.width, values);
    return std::inner_product(values.begin(), values.end(), slopes.begin(), 0.0);
  };
  std::vector<double> gradient = slopes;
  manifold().GradientToFree(free, example.values, example.width, gradient);
  for (const int64_t j : manifold().MinimalEntries(example.values, example.width))
    EXPECT_NEAR(gradient[j], (function(j, 1e-5) - function(j, -1e-5)) / 2e-5, 1e-6);
}

std::vector<Example> Examples() {
  return {
      {.name = "real", .domain = Domain::kReal, .width = 2, .values = {-3, 0}, .dimension = 2},
      {.name = "positive",
       .domain = Domain::kPositive,
       .width = 2,
       .values = {0.1, 7},
       .dimension = 2},
      {.name = "non_negative",
       .domain = Domain::kNonNegative,
       .width = 2,
       .values = {0, 7},
       .dimension = 2,
       .structural = {0}},
      {.name = "probability",
       .domain = Domain::kProbability,
       .width = 3,
       .values = {0, 0.3, 1},
       .dimension = 1,
       .structural = {0, 2}},
      {.name = "simplex",
       .domain = Domain::kSimplex,
       .width = 3,
       .values = {0.2, 0.3, 0.5, 0.9, 0, 0.1},
       .dimension = 3,
       .structural = {4}},
      {.name = "unit_vector",
       .domain = Domain::kUnitVector,
       .width = 2,
       .values = {0.6, -0.8},
       .dimension = 1},
      {.name = "covariance",
       .domain = Domain::kCovariance,
       .width = 2,
       .values = {2, -1, -1, 3},
       .dimension = 3},
  };
}

INSTANTIATE_TEST_SUITE_P(Domains, Manifolds, testing::ValuesIn(Examples()),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace
}  // namespace emfold
