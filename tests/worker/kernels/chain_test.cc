// The chain's kernels against the textbook recursions, unscaled, on every instruction set.
#include "worker/kernels/chain.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "gtest/gtest.h"
#include "tests/worker/kernels/instruction_sets.h"
#include "worker/base/random.h"
#include "worker/kernels/tables.h"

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
  // Three copies of the sequence, with the middle one cut between two pages.
  constexpr int kAll = 3 * kSteps;
  States emitted(kAll, size);
  for (int t = 0; t < kAll; ++t) std::copy_n(problem.emitted[t % kSteps], size, emitted[t]);
  const int cut = kSteps + 1 + (size % (kSteps - 1));
  const std::array<Run, 4> runs = {
      {{.sequence = 0, .begin = 0, .end = kSteps, .opens = true, .closes = true},
       {.sequence = 1, .begin = kSteps, .end = cut, .opens = true},
       {.sequence = 1, .begin = cut, .end = 2 * kSteps, .closes = true},
       {.sequence = 2, .begin = 2 * kSteps, .end = kAll, .opens = true, .closes = true}}};
  States forward(kAll, size);
  std::vector<double> scales(1 + kAll);
  const Page page = {.emitted = emitted.tile(), .forward = forward.tile(), .scales = &scales[1]};
  double least = ForwardSteps(chain, page, std::span(runs).first(2));
  least = std::min(least, ForwardSteps(chain, page, std::span(runs).last(2)));
  EXPECT_TRUE(least > 0 && least <= 1.0000001 / std::ranges::max(scales));
  EXPECT_NEAR(std::accumulate(scales.begin() + 1, scales.end(), std::pow(problem.likelihood, 3),
                              std::multiplies()),
              1, 1e-13);

  constexpr std::array kWeights = {0.5, 0.3, 0.2};
  States beta(1, size);
  States smoothed(kAll, size);
  States backward_terms(kAll, size);
  States pairs(width, size);
  const BackwardLines lines = {
      .beta = beta[0], .smoothed = smoothed.tile(), .backward_terms = backward_terms.tile()};
  BackwardSteps(chain, page, std::span(runs).last(2), kWeights.data(), lines);
  BackwardSteps(chain, page, std::span(runs).first(2), kWeights.data(), lines);
  AccumulatePairs(size, forward.tile().Lines(-1, kAll), backward_terms.tile(), pairs.tile());
  for (int i = 0; i < size; ++i) {
    for (int t = 0; t < kAll; ++t) {
      const double posterior =
          problem.alpha[t % kSteps][i] * problem.beta[t % kSteps][i] / problem.likelihood;
      ASSERT_NEAR(smoothed[t][i], kWeights[t / kSteps] * posterior, 1e-13);
    }
    for (int j = 0; j < size; ++j)
      ASSERT_NEAR(problem.a[i][j] * pairs[i][j], problem.Transitions(i, j), 1e-13);
  }
}

TEST(ChainKernels, MatchTheUnscaledRecursions) {
  for (const int64_t set : InstructionSets()) {
    UseInstructionSets(set);
    for (const int size : {1, 2, 3, 5, 8, 9, 17, 24, 32, 33, 41, 67}) {
      SCOPED_TRACE(testing::Message() << InstructionSetInUse() << ", " << size << " states");
      Check(size);
    }
  }
}

// A chain that leaves a state with probability `leaving`, and steps whose likelihoods differ by up
// to `contrast`.
class LongProblem {
 public:
  LongProblem(int states, int steps, double leaving, double contrast)
      : states_(states),
        initial_(States::Random(1, states, 1)),
        a_(static_cast<int>(PadStates(states)), states),
        reversed_(a_),
        emitted_(steps, states) {
    for (int i = 0; i < states; ++i) {
      for (int j = 0; j < states; ++j) a_[i][j] = leaving * 2 * (j + 1) / (states * (states + 1));
      a_[i][i] += 1 - leaving;
    }
    Transpose(a_.tile().Lines(0, states), reversed_.tile().Lines(0, states));
    KeyedRandom random(states);
    for (int t = 0; t < steps; ++t)
      std::generate_n(emitted_[t], states, [&] { return 1 - (contrast * random.Uniform()); });
  }

  void MakeUninformative(int steps) {
    for (int t = 0; t < steps; ++t) std::fill_n(emitted_[t], states_, 1.0);
  }

  // The forward lines, posteriors and backward terms. Each call of a kernel takes `at_once` runs.
  std::vector<double> Smooth(std::span<const Run> runs, size_t at_once, double scale_before = 0) {
    const int steps = emitted_.tile().lines;
    const Chain chain = {.states = states_,
                         .initial = initial_[0],
                         .transitions = a_.tile(),
                         .reversed = reversed_.tile()};
    States results(3 * steps, states_);
    States beta(1, states_);
    std::vector<double> scales(1 + steps, scale_before);
    const Page page = {.emitted = emitted_.tile(), .forward = results.tile(), .scales = &scales[1]};
    const BackwardLines lines = {.beta = beta[0],
                                 .smoothed = results.tile().Lines(steps, steps),
                                 .backward_terms = results.tile().Lines(2 * steps, steps)};
    const std::array weights = {0.7, 2.0};
    for (size_t r = 0; r < runs.size(); r += at_once)
      EXPECT_GT(ForwardSteps(chain, page, runs.subspan(r, at_once)), 0);
    for (size_t r = runs.size(); r > 0; r -= at_once)
      BackwardSteps(chain, page, runs.subspan(r - at_once, at_once), weights.data(), lines);
    return {results[0], results[3 * steps]};
  }

 private:
  int states_;
  States initial_, a_, reversed_, emitted_;
};

std::vector<Run> CutSequence(int steps, int longest) {
  std::vector<Run> runs;
  for (int t = 0; t < steps; t += longest)
    runs.push_back({.begin = t,
                    .end = std::min(t + longest, steps),
                    .opens = t == 0,
                    .closes = t + longest >= steps});
  return runs;
}

void ExpectClose(const std::vector<double>& found, const std::vector<double>& expected) {
  for (size_t n = 0; n < found.size(); ++n)
    ASSERT_NEAR(found[n], expected[n], 1e-12 * expected[n]) << n;
}

TEST(ChainKernels, ManySequencesTogetherMatchEachAlone) {
  std::vector<kernels::Run> runs;
  for (int t = 0; const int length : {9, 1, 30, 2, 17, 17, 5, 40, 1, 23, 8}) {
    runs.push_back(
        {.sequence = length % 2, .begin = t, .end = t + length, .opens = true, .closes = true});
    t += length;
  }
  for (const int64_t set : InstructionSets()) {
    UseInstructionSets(set);
    for (const int size : {1, 2, 3, 5, 8, 9, 13, 17, 24, 32, 33, 67}) {
      SCOPED_TRACE(testing::Message() << InstructionSetInUse() << ", " << size << " states");
      LongProblem problem(size, runs.back().end, 0.5, 0.9);
      ExpectClose(problem.Smooth(runs, runs.size()), problem.Smooth(runs, 1));
    }
  }
}

void CheckLongRuns(int size, double leaving) {
  constexpr int kLength = 1001;
  for (const double contrast : {0.1, 0.9}) {
    LongProblem problem(size, kLength, leaving, contrast);
    const std::vector<double> expected = problem.Smooth(CutSequence(kLength, 100), 1);
    for (const int longest : {600, kLength})
      ExpectClose(problem.Smooth(CutSequence(kLength, longest), 1), expected);
  }
}

TEST(ChainKernels, ALongRunMatchesShortOnesHoweverSlowlyItForgets) {
  for (const int64_t set : InstructionSets()) {
    UseInstructionSets(set);
    for (const int size : {2, 7, 16}) {
      for (const double leaving : {0.9, 0.3, 0.12, 0.02, 0.0}) {
        SCOPED_TRACE(testing::Message()
                     << InstructionSetInUse() << ", " << size << " states, " << leaving);
        CheckLongRuns(size, leaving);
      }
    }
  }
}

// Only the piece that opens the sequence is slow to forget.
TEST(ChainKernels, TheScaleBeforeASequenceChangesNoBit) {
  for (int steps = 576; steps <= 580; ++steps) {
    LongProblem problem(2, steps, 0.15, 0.999);
    problem.MakeUninformative(150);
    const std::vector<kernels::Run> runs = CutSequence(steps, steps);
    for (const double stale : {1.0, std::nan("")})
      EXPECT_EQ(problem.Smooth(runs, 1, stale), problem.Smooth(runs, 1)) << steps;
  }
}

}  // namespace
}  // namespace emfold::kernels
