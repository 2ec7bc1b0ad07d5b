#include "worker/model/uncertainty/label_switching.h"

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "tests/support/ok.h"
#include "worker/model/compiled/distribution.h"
#include "worker/model/language/parser.h"

namespace emfold {
namespace {

std::shared_ptr<const Distribution> Given(const std::string& text) {
  return Ok(Distribution::Build(Ok(ParseSpec(text))));
}

void ExpectUndone(const std::string& fit, const std::string& refit, const std::string& expected) {
  const std::shared_ptr<const Distribution> fitted = Given(fit);
  EXPECT_THAT(
      UndoLabelSwitching(*fitted->model(), fitted->parameters(), Given(refit)->parameters()),
      testing::Pointwise(testing::DoubleNear(1e-12), Given(expected)->parameters()));
}

std::string Normal(const std::string& mean) { return "gaussian(x, mean=" + mean + ", variance=1)"; }

std::string Mixture(const std::string& components, const std::string& weights) {
  return "mixture(" + components + ", weights=[" + weights + "])";
}

std::string Pair(const std::string& first, const std::string& second, const std::string& weights) {
  return Mixture(Normal(first) + ", " + Normal(second), weights);
}

TEST(UndoLabelSwitching, UndoesACycle) {
  ExpectUndone(
      Mixture(Normal("0") + ", " + Normal("3") + ", " + Normal("6"), "0.5, 0.3, 0.2"),
      Mixture(Normal("3.1") + ", " + Normal("6.1") + ", " + Normal("1"), "0.25, 0.15, 0.6"),
      Mixture(Normal("1") + ", " + Normal("3.1") + ", " + Normal("6.1"), "0.6, 0.25, 0.15"));
}

TEST(UndoLabelSwitching, MatchesTheInnerComponentsOfThoseThatMoved) {
  ExpectUndone(Mixture(Pair("0", "10", "0.7, 0.3") + ", " + Pair("7", "3", "0.6, 0.4"), "0.8, 0.2"),
               Mixture(Pair("3.1", "7.1", "0.45, 0.55") + ", " + Pair("10.1", "0.1", "0.25, 0.75"),
                       "0.1, 0.9"),
               Mixture(Pair("0.1", "10.1", "0.75, 0.25") + ", " + Pair("7.1", "3.1", "0.55, 0.45"),
                       "0.9, 0.1"));
}

TEST(UndoLabelSwitching, RenumbersBothAxesOfTheTransitions) {
  const std::string chain = "hmm(" + Normal("0") + ", " + Normal("4") +
                            ", initial=[0.6, 0.4], transitions=[[0.9, 0.1], [0.3, 0.7]])";
  ExpectUndone(chain,
               "hmm(" + Normal("4") + ", " + Normal("0") +
                   ", initial=[0.4, 0.6], transitions=[[0.7, 0.3], [0.1, 0.9]])",
               chain);
}

TEST(UndoLabelSwitching, LeavesStatesThatAZeroTellsApart) {
  const std::string left_to_right = ", initial=[1, 0], transitions=[[0.9, 0.1], [0, 1]])";
  const std::string refit = "hmm(" + Normal("4") + ", " + Normal("0") + left_to_right;
  ExpectUndone("hmm(" + Normal("0") + ", " + Normal("4") + left_to_right, refit, refit);
}

}  // namespace
}  // namespace emfold
