// The chain's kernels against the textbook recursions, unscaled, on every instruction set.
#include "worker/kernels/chain.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "tests/worker/kernels/instruction_sets.h"
#include "worker/base/random.h"

namespace emfold::kernels {
namespace {

constexpr int kSteps = 6;

// Lines of states, with a spare one before the first.
class States {
 public:
  States(int lines, int states)
      : states_(states), lines_(lines), values_((1 + lines) * PadStates(states)) {}

  static States Random(int lines, int states, uint64_t seed) {
    States made(static_cast<int>(PadStates(lines)), states);
    KeyedRandom random(seed);
    for (int i = 0; i < lines; ++i)
      std::generate_n(made[i], states, [&] { return random.Uniform() / states; });
    return made;
  }

  Tile tile() {
    return {.data = &values_[PadStates(states_)], .lines = lines_, .stride = PadStates(states_)};
  }
  double* operator[](int line) { return tile()[line]; }

 private:
  int states_;
  int lines_;
  std::vector<double> values_;
};

struct Problem {
  explicit Problem(int states)
      : size(states),
        initial(States::Random(1, states, 1)),
        a(States::Random(states, states, 2)),
        emitted(States::Random(kSteps, states, 3)),
        alpha(kSteps, states),
        beta(kSteps, states) {
    for (int j = 0; j < size; ++j) alpha[0][j] = initial[0][j] * emitted[0][j];
    std::fill_n(beta[kSteps - 1], size, 1.0);
    for (int t = 1; t < kSteps; ++t) {
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j) {
          alpha[t][j] += alpha[t - 1][i] * a[i][j] * emitted[t][j];
          beta[kSteps - 1 - t][i] += a[i][j] * emitted[kSteps - t][j] * beta[kSteps - t][j];
        }
      }
    }
    likelihood = std::accumulate(alpha[kSteps - 1], alpha[kSteps - 1] + size, 0.0);
  }

  double Transitions(int i, int j) {
    double sum = 0;
    for (int t = 1; t < kSteps; ++t) sum += alpha[t - 1][i] * a[i][j] * emitted[t][j] * beta[t][j];
    return sum / likelihood;
  }

  int size;
  States initial, a, emitted, alpha, beta;
  double likelihood;
};

void Check(int size) {
  Problem problem(size);
  const auto width = static_cast<int>(PadStates(size));
  States reversed(width, size);
  Transpose(problem.a.tile().Lines(0, size), reversed.tile().Lines(0, size));
  const Chain chain = {.states = size,
                       .initial = problem.initial[0],
                       .transitions = problem.a.tile(),
                       .reversed = reversed.tile()};
  States forward(kSteps, size);
  std::vector<double> scales(1 + kSteps);
  const Stretch stretch = {.steps = kSteps,
                           .opens = true,
                           .emitted = problem.emitted.tile(),
                           .forward = forward.tile(),
                           .scales = &scales[1]};
  const double least = ForwardSteps(chain, stretch);
  EXPECT_TRUE(least > 0 && least <= 1.0000001 / std::ranges::max(scales));
  EXPECT_NEAR(
      std::accumulate(scales.begin() + 1, scales.end(), problem.likelihood, std::multiplies()), 1,
      1e-13);

  States beta(1, size);
  std::fill_n(beta[0], size, 1.0);
  States smoothed(kSteps, size);
  States pulls(kSteps, size);
  States pairs(width, size);
  BackwardSteps(chain, stretch, beta[0], smoothed.tile(), pulls.tile());
  AccumulatePairs(size, forward.tile().Lines(-1, kSteps), pulls.tile(), pairs.tile());
  for (int i = 0; i < size; ++i) {
    for (int t = 0; t < kSteps; ++t)
      ASSERT_NEAR(smoothed[t][i], problem.alpha[t][i] * problem.beta[t][i] / problem.likelihood,
                  1e-13);
    for (int j = 0; j < size; ++j)
      ASSERT_NEAR(problem.a[i][j] * pairs[i][j], problem.Transitions(i, j), 1e-13);
  }
}

TEST(ChainKernels, MatchTheUnscaledRecursions) {
  for (const int64_t set : InstructionSets()) {
    UseInstructionSets(set);
    for (const int size : {1, 2, 3, 5, 8, 9, 17, 33, 41}) {
      SCOPED_TRACE(testing::Message() << InstructionSetInUse() << ", " << size << " states");
      Check(size);
    }
  }
}

}  // namespace
}  // namespace emfold::kernels
