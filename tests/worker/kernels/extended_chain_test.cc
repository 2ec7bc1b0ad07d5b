// The kernels with exponents against the textbook recursions in logs, on every instruction set.
#include "worker/kernels/extended_chain.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "gtest/gtest.h"
#include "tests/worker/kernels/instruction_sets.h"
#include "worker/base/random.h"

namespace emfold::kernels {
namespace {

constexpr int kSteps = 30;
constexpr double kNever = -HUGE_VAL;

using Matrix = std::vector<std::vector<double>>;

double LogAdd(double a, double b) {
  return std::min(a, b) == kNever ? std::max(a, b)
                                  : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// A sparse chain that is in state 0 before its first step. Its emissions lie up to e^300 apart.
struct Problem {
  explicit Problem(int states)
      : size(states),
        moves(size, std::vector<double>(size)),
        emitted(kSteps, std::vector<double>(size)),
        alpha(kSteps + 1, std::vector(size, kNever)),
        beta(alpha) {
    KeyedRandom random(size);
    for (int i = 0; i < size; ++i) {
      for (const int j : {i, std::min(i + 1, size - 1), static_cast<int>(random() % size)})
        moves[i][j] = random.Uniform();
    }
    for (std::vector<double>& line : emitted)
      std::ranges::generate(line, [&random] { return -300 * random.Uniform(); });
    alpha[0][0] = 0;
    std::ranges::fill(beta[kSteps], 0);
    for (int t = 0, back = kSteps - 1; t < kSteps; ++t, --back) {
      for (int i = 0; i < size; ++i) {
        for (int j = 0; j < size; ++j) {
          alpha[t + 1][j] = LogAdd(alpha[t + 1][j], alpha[t][i] + LogOfStep(t, i, j));
          beta[back][i] = LogAdd(beta[back][i], LogOfStep(back, i, j) + beta[back + 1][j]);
        }
      }
    }
  }

  double LogOfStep(int t, int i, int j) const { return std::log(moves[i][j]) + emitted[t][j]; }
  double total() const { return beta[0][0]; }
  double Count(int i, int j) const {
    double count = 0;
    for (int t = 0; t < kSteps; ++t)
      count += std::exp(alpha[t][i] + LogOfStep(t, i, j) + beta[t + 1][j] - total());
    return count;
  }

  int size;
  Matrix moves;
  Matrix emitted;
  // Line t + 1 is for step t.
  Matrix alpha;
  Matrix beta;
};

// Hands out padded lines of zeros, each tile with a spare line before its first.
class Lines {
 public:
  explicit Lines(int states) : width_(PadStates(states)) {}

  Tile Take(int lines) {
    return {.data = &blocks_.emplace_back((lines + 1) * width_)[width_],
            .lines = lines,
            .stride = width_};
  }

 private:
  int64_t width_;
  Matrix blocks_;
};

// Started in state i, the recursion's last values add up to beta_0(i).
void CheckEveryStart(const Problem& problem, const Chain& chain, const ExtendedPage& page) {
  Lines lines(problem.size);
  const Tile mantissas = lines.Take(problem.size);
  const Tile exponents = lines.Take(problem.size);
  for (int i = 0; i < problem.size; ++i) {
    std::fill_n(exponents[i], problem.size, kExponentOfZero);
    mantissas[i][i] = 1;
    exponents[i][i] = 0;
  }
  ForwardExtendedStarts(chain, page, 0, 7, mantissas, exponents);
  ForwardExtendedStarts(chain, page, 7, kSteps, mantissas, exponents);
  for (int i = 0; i < problem.size; ++i) {
    double total = kNever;
    for (int j = 0; j < problem.size; ++j)
      total = LogAdd(total, std::log(mantissas[j][i]) + (exponents[j][i] * std::numbers::ln2));
    EXPECT_NEAR(total, problem.beta[0][i], 1e-10);
  }
}

void Check(const Problem& problem) {
  const int size = problem.size;
  Lines lines(size);
  const Tile moves = lines.Take(size);
  const Tile reversed = lines.Take(size);
  const ExtendedPage page = {
      .mantissas = {.emitted = lines.Take(kSteps), .forward = lines.Take(kSteps)},
      .exponents = {.emitted = lines.Take(kSteps), .forward = lines.Take(kSteps)}};
  const ExtendedBackwardLines back = {.beta_mantissas = lines.Take(1),
                                      .beta_exponents = lines.Take(1),
                                      .smoothed = lines.Take(kSteps),
                                      .counts = lines.Take(size)};
  const double exponent = std::floor(-problem.total() * std::numbers::log2e);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) moves[i][j] = reversed[j][i] = problem.moves[i][j];
    for (int t = 0; t < kSteps; ++t) page.mantissas.emitted[t][i] = problem.emitted[t][i];
    page.mantissas.forward[-1][i] = 1;
    page.exponents.forward[-1][i] = i == 0 ? 0 : kExponentOfZero;
    back.beta_mantissas[0][i] = std::exp(-problem.total() - (exponent * std::numbers::ln2));
    back.beta_exponents[0][i] = exponent;
  }
  const Chain chain = {.states = size, .transitions = moves, .reversed = reversed};
  const std::array<Run, 1> runs = {{{.end = kSteps, .closes = true}}};
  SplitEmissions(size, kSteps, std::vector<double>(kSteps).data(), page);
  ForwardExtended(chain, page, runs);
  BackwardExtended(chain, page, runs, back);
  CheckEveryStart(problem, chain, page);

  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) EXPECT_NEAR(back.counts[i][j], problem.Count(i, j), 1e-9);
    for (int t = 0; t < kSteps; ++t) {
      const double log = problem.alpha[t + 1][i] + problem.beta[t + 1][i] - problem.total();
      EXPECT_NEAR(back.smoothed[t][i], std::exp(log), 1e-10);
    }
  }
  for (const Tile tile : {page.mantissas.emitted, page.mantissas.forward, page.exponents.emitted,
                          page.exponents.forward, back.smoothed}) {
    EXPECT_EQ(std::count(tile[kSteps - 1] + size, tile[kSteps], 0.0), tile.stride - size);
  }
}

TEST(ExtendedChainKernels, MatchTheRecursionsInLogs) {
  for (const int64_t set : InstructionSets()) {
    UseInstructionSets(set);
    for (const int size : {1, 2, 3, 5, 8, 9, 17, 33}) {
      SCOPED_TRACE(testing::Message() << InstructionSetInUse() << ", " << size << " states");
      Check(Problem(size));
    }
  }
  UseInstructionSets(AvailableInstructionSets());
}

}  // namespace
}  // namespace emfold::kernels
