// What a Trellis keeps, and what it did before, must change no bit of its results.
#include "worker/model/hidden/trellis.h"

#include <array>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "worker/base/random.h"

namespace emfold {
namespace {

constexpr int kStates = 3;
constexpr int kCopies = 2;
constexpr Trellis::Shape kShape = {.states = kStates, .copies = kCopies, .transition_lines = 0};
using Matrix = std::array<double, size_t{kStates} * kStates>;
constexpr Matrix kSticky = {0.9, 0.06, 0.04, 0.02, 0.95, 0.03, 0.1, 0.1, 0.8};
constexpr Matrix kLeftToRight = {0.5, 0.5, 0, 0, 0.5, 0.5, 0, 0, 1};

struct Results {
  std::vector<double> log_densities;
  std::vector<double> posteriors;
  std::vector<double> moves;

  bool operator==(const Results&) const = default;
};

Results SmoothAll(Trellis& trellis, const Matrix& matrix, const std::vector<int>& lengths,
                  int lags) {
  Nesting sequences;
  for (const int length : lengths) sequences.Add(length);
  BoundInput input;
  input.levels = {&sequences};
  const Steps steps({.inputs = {&input, 1}, .real_rows = static_cast<int>(lengths.size())},
                    {.lags = lags});
  std::vector<double> coefficients(Chain::Length(kStates));
  Chain::Prepare(std::array{0.5, 0.25, 0.25}, matrix.data(), coefficients.data());
  std::vector<double> values(kLineStride * kStates * kCopies);
  const Tile lines = {.data = values.data(), .lines = kStates * kCopies};
  const auto emit = [lines](const Block& page) {
    for (int t = 0; t < page.rows; ++t) {
      KeyedRandom random(page.offset + t);
      for (int k = 0; k < lines.lines; ++k) lines[k][t] = -4 * random.Uniform();
    }
    return Emission{.log_densities = lines};
  };

  Results results = {.log_densities = std::vector<double>(kCopies * lengths.size()),
                     .posteriors = {},
                     .moves = std::vector<double>(matrix.size())};
  trellis.Forward(
      steps, std::vector(kCopies, Chain::In(kStates, coefficients.data())), emit,
      {.data = results.log_densities.data(), .lines = kCopies, .stride = std::ssize(lengths)});
  const std::vector<double> ones(lengths.size(), 1);
  for (int64_t page = steps.pages() - 1; page >= 0; --page) {
    trellis.SelectPage(page, emit);
    for (int c = 0; c < kCopies; ++c)
      trellis.Smooth(c, ones.data(), lines.Lines(c, kStates, kCopies));
    for (int k = 0; k < lines.lines; ++k)
      results.posteriors.insert(results.posteriors.end(), lines[k],
                                lines[k] + steps.RealRowsIn(page));
  }
  for (int c = 0; c < kCopies; ++c) trellis.AddTransitions(c, results.moves.data());
  return results;
}

void Check(const Matrix& matrix, int lags) {
  const std::vector lengths = {100, 676, 3, 2500, 30, 129};
  Trellis keeping_all(kShape, int64_t{1} << 30U);
  const Results expected = SmoothAll(keeping_all, matrix, lengths, lags);
  const auto sequences = static_cast<double>(lengths.size());
  const double steps = std::reduce(lengths.begin(), lengths.end()) - (lags * sequences);
  EXPECT_NEAR(std::reduce(expected.posteriors.begin(), expected.posteriors.end()), kCopies * steps,
              1e-8);
  EXPECT_NEAR(std::reduce(expected.moves.begin(), expected.moves.end()),
              kCopies * (steps - sequences), 1e-8);

  Trellis keeping_least(kShape, 0);
  for (const Matrix& earlier : {kSticky, kLeftToRight}) {
    SmoothAll(keeping_least, earlier, {2222, 50}, 0);
    EXPECT_TRUE(SmoothAll(keeping_least, matrix, lengths, lags) == expected);
  }
}

TEST(Trellis, RecomputingInAUsedWorkspaceGivesTheSameBits) {
  for (const Matrix& matrix : {kSticky, kLeftToRight}) {
    for (const int lags : {0, 2}) Check(matrix, lags);
  }
}

}  // namespace
}  // namespace emfold
