#include "server/fit/search/search_batch.h"

#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/fitting.h"
#include "tests/support/ok.h"

namespace emfold {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

constexpr const char* kThreeGroups =
    "mixture(3, gaussian(x, y, mean=[[0, 0], [12, 0], [30, 25]], variance=1), "
    "weights=[0.5, 0.3, 0.2])";
constexpr const char* kThreeStates =
    "hmm(3, gaussian(x, mean=[0, 9, 30], variance=1), initial=[0.4, 0.3, 0.3], "
    "transitions=[[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]])";

std::string FileOf(const char* truth, int rows, int length = 5) {
  return AsFile(SampleOf(DistributionOf(truth), /*seed=*/1, rows, length));
}

// Batches of searches on one file.
class Searches {
 public:
  Searches(Cluster& cluster, const std::string& file) : cluster_(cluster) {
    data_.whole = data_.training = Ok(LoadText(cluster, file));
  }

  SearchBatch NewBatch() { return {cluster_, plan_, data_}; }

  CheckedFit Checked(const std::string& spec) {
    v1::SubmitFitRequest request;
    request.set_spec_text(spec);
    const FitPlan plan = Ok(PlanFit(request, *data_.whole->schema(), nullptr, nullptr));
    return Ok(CheckData(cluster_, *data_.whole, plan))[0];
  }

  SearchResult Run(const std::string& spec, SearchSetup setup = {}) {
    SearchBatch batch = NewBatch();
    EXPECT_EQ(batch.Add(Checked(spec), std::move(setup)), absl::OkStatus());
    Finish(batch);
    EXPECT_EQ(batch.failure(0), absl::OkStatus());
    return batch.result(0) != nullptr ? *batch.result(0) : SearchResult();
  }

  // From the one most promising start, after so few iterations that the start must have been good.
  SearchResult RunFrom(const SearchResult& neighbour, const std::string& spec, int iterations) {
    return Run(spec, {.neighbours = {{.distribution = neighbour.distribution, .max_starts = 1}},
                      .effort = FixedEffort{.max_iterations = iterations}});
  }

  static void Finish(SearchBatch& batch) {
    while (!batch.has_ended()) ASSERT_EQ(batch.RunRound(), absl::OkStatus());
  }

 private:
  Cluster& cluster_;
  FitPlan plan_;
  FitData data_;
};

struct Move {
  const char* truth;
  const char* from;
  const char* to;
  int iterations = 2;
};

class StartFromNeighbour : public testing::TestWithParam<Move> {};

TEST_P(StartFromNeighbour, ReachesTheOptimumAtOnceWithTheSameBitsOnAnyRanks) {
  const Move move = GetParam();
  const bool has_states = DistributionOf(move.truth)->model()->HasStates();
  // The sequences cross the borders of pages.
  const std::string file = FileOf(move.truth, has_states ? 6 : 600, /*length=*/150);
  std::vector<double> found;
  for (const int ranks : {1, 3}) {
    WithCluster(ranks, /*threads=*/ranks == 1 ? 2 : 1, [&](Cluster& cluster) {
      Searches searches(cluster, file);
      const SearchSetup few = {.effort = FixedEffort{.fresh_starts = 4}};
      const SearchResult result =
          searches.RunFrom(searches.Run(move.from, few), move.to, move.iterations);
      EXPECT_EQ(result.starts, 1);
      EXPECT_GT(result.totals.log_likelihood,
                searches.Run(move.to, few).totals.log_likelihood - 0.5);
      found.push_back(result.totals.log_likelihood);
    });
  }
  EXPECT_EQ(found[0], found[1]);
}

INSTANTIATE_TEST_SUITE_P(
    Moves, StartFromNeighbour,
    testing::Values(
        Move{kThreeGroups, "mixture(3, gaussian(y, x))", "mixture(3, mvn(x, y))"},
        Move{kThreeGroups, "mixture(2, mvn(x, y))", "mixture(3, mvn(x, y))"},
        Move{kThreeGroups, "mixture(4, gaussian(x, y))", "mixture(3, mvn(x, y))"},
        Move{kThreeGroups, "mixture(3, mvn(x, y))", "mixture(3, mvn(x, y, tie=[covariance]))"},
        Move{kThreeGroups, "mixture(3, mvn(x, y), noise=true)", "mixture(3, gaussian(x, y))"},
        Move{kThreeGroups, "mixture(3, mvn(x, y))", "mixture(3, mvn(x, y), noise=true)", 8},
        Move{kThreeStates, "hmm(2, gaussian(x))", "hmm(3, gaussian(x))"},
        Move{kThreeStates, "hmm(4, gaussian(x))", "hmm(3, gaussian(x))"},
        Move{"mixture(2, bernoulli(a, b, c, d, probability=[[0.9, 0.9, 0.1, 0.9], [0.1, 0.2, 0.9, "
             "0.1]]), "
             "weights=[0.6, 0.4])",
             "mixture(1, categorical(a, b, c, d))", "mixture(2, categorical(a, b, c, d))", 6}));

TEST(SearchBatch, TheSameModelTakesOverTheParameters) {
  WithCluster(1, 1, [](Cluster& cluster) {
    Searches searches(cluster, FileOf(kThreeGroups, 300));
    // Five components overlap, so one M-step from their posteriors would move the likelihood.
    const std::string spec = "mixture(5, mvn(x, y, tie=[covariance]))";
    const SearchResult rough = searches.Run(spec, {.effort = FixedEffort{.max_iterations = 1}});
    EXPECT_NEAR(searches.RunFrom(rough, spec, /*iterations=*/0).totals.log_likelihood,
                rough.totals.log_likelihood, 1e-8);
  });
}

TEST(SearchBatch, AResultHasTheSharesAndTheEntropy) {
  WithCluster(1, 1, [](Cluster& cluster) {
    Searches searches(cluster, "x\n0\n1\n2\n1\n0.5\n1.5\n100\n101\n102\n103\n");
    const SearchResult result = searches.Run("mixture(2, gaussian(x))", {.effort = FixedEffort()});
    EXPECT_THAT(result.shares, Pointwise(DoubleNear(1e-9), {0.6, 0.4}));
    EXPECT_NEAR(result.totals.entropy, 0, 1e-9);
  });
}

TEST(SearchBatch, AModelThatCannotBeFittedDropsOutAlone) {
  WithCluster(2, 1, [](Cluster& cluster) {
    Searches searches(cluster, "x,a,b\n1,1,2\n2,2,4\n4,3,6\n9,4,8\n7,5,10\n8,7,14\n");
    SearchBatch batch = searches.NewBatch();
    for (const char* spec : {"gaussian(x, given=[a, b])", "gaussian(x)"})
      ASSERT_EQ(batch.Add(searches.Checked(spec), {.effort = FixedEffort()}), absl::OkStatus());
    Searches::Finish(batch);
    EXPECT_TRUE(absl::IsInvalidArgument(batch.failure(0)));
    EXPECT_EQ(batch.result(0), nullptr);
    ASSERT_NE(batch.result(1), nullptr);
    const double variance = (215.0 / 6) - std::pow(31.0 / 6, 2);
    EXPECT_NEAR(batch.result(1)->totals.log_likelihood, -3 * (std::log(2 * M_PI * variance) + 1),
                1e-9);
  });
}

TEST(SearchBatch, RunsThatCannotReachTheMarkStopEarly) {
  WithCluster(1, 1, [](Cluster& cluster) {
    Searches searches(cluster, FileOf(kThreeGroups, 300));
    FixedEffort effort = {.tolerance = 0, .max_iterations = 60};
    EXPECT_EQ(searches.Run("mixture(2, gaussian(y))", {.effort = effort}).iterations, 60);
    effort.log_likelihood_to_reach = 1000;
    EXPECT_LT(searches.Run("mixture(2, gaussian(y))", {.effort = effort}).iterations, 10);
  });
}

}  // namespace
}  // namespace emfold
