// The kernels of Poisson and logistic regression against scalar code, on every instruction set.
#include "worker/kernels/counts.h"

#include <array>
#include <cmath>

#include "gtest/gtest.h"
#include "tests/worker/kernels/cases.h"

namespace emfold::kernels {
namespace {

// Counts under 8, after a missing cell, a fraction and a negative number.
constexpr int kFirstCount = 3;
Lines DrawCells() {
  Lines cells(1, 1, 0, 8);
  for (int i = 0; i < kBlockRows; ++i) cells[0][i] = std::floor(cells[0][i]);
  cells[0][0] = std::nan("");
  cells[0][1] = 0.5;
  cells[0][2] = -1;
  return cells;
}

// `out` has the scores, the gradient and the curvature.
void ExpectNothingFromOtherCells(Lines& out) {
  for (int i = 0; i < kFirstCount; ++i) {
    EXPECT_EQ(out[0][i], i == 0 ? 1 : -kInfinity);
    EXPECT_EQ(out[1][i], 0);
    EXPECT_EQ(out[2][i], 0);
  }
}

void ExpectClose(double got, double wanted) {
  EXPECT_NEAR(got, wanted, 1e-13 * (1 + std::abs(wanted)));
}

TEST(Kernels, PoissonRegression) {
  ForEachCase([](int rows, int seed) {
    Lines cells = DrawCells();
    Lines eta(1, seed, -8, 8);
    Lines base(1, 2);
    Lines out(3, 0, 1, 1);
    const CountRows counts = {.rows = rows, .cells = cells[0], .eta = eta[0]};
    EXPECT_FALSE(AddPoissonScores(counts, base[0], out[0]));
    DifferentiatePoisson(counts, {.gradient = out[1], .curvature = out[2]});
    ExpectNothingFromOtherCells(out);
    for (int i = kFirstCount; i < rows; ++i) {
      const double rate = std::exp(eta[0][i]);
      ExpectClose(out[0][i], 1 + (cells[0][i] * eta[0][i]) - rate + base[0][i]);
      ExpectClose(out[1][i], cells[0][i] - rate);
      ExpectClose(out[2][i], rate);
    }
    cells[0][rows - 1] = kLargeCount;
    EXPECT_TRUE(AddPoissonScores(counts, base[0], out[0]));
  });
}

TEST(Kernels, MarkSuccesses) {
  ForEachCase([](int rows, int seed) {
    Lines cells = DrawCells();
    Lines out(4, seed);
    MarkSuccesses(cells[0], 5, rows, {.data = out[0], .lines = 4, .stride = out[1] - out[0]});
    for (int i = 0; i < rows; ++i) {
      const double x = cells[0][i];
      const std::array<double, 4> inside = {1, x, 5 - x, 0};
      const std::array<double, 4> outside = {0, 0, 0, i == 0 ? 0 : -kInfinity};
      EXPECT_EQ((std::array{out[0][i], out[1][i], out[2][i], out[3][i]}),
                i >= kFirstCount && x <= 5 ? inside : outside);
    }
  });
}

TEST(Kernels, LogisticRegression) {
  ForEachCase([](int rows, int seed) {
    Lines cells = DrawCells();
    Lines eta(1, seed, -30, 30);
    Lines trials(1, 0, 7, 7);
    Lines out(3, 0, 1, 1);
    const CountRows counts = {.rows = rows, .cells = cells[0], .eta = eta[0]};
    AddBinomialScores(counts, trials[0], out[0]);
    DifferentiateBinomial(counts, trials[0], {.gradient = out[1], .curvature = out[2]});
    ExpectNothingFromOtherCells(out);
    for (int i = kFirstCount; i < rows; ++i) {
      const double p = 1 / (1 + std::exp(-eta[0][i]));
      const double q = 1 / (1 + std::exp(eta[0][i]));
      ExpectClose(out[0][i], 1 + (cells[0][i] * std::log(p)) + ((7 - cells[0][i]) * std::log(q)));
      ExpectClose(out[1][i], cells[0][i] - (7 * p));
      ExpectClose(out[2][i], 7 * p * q);
    }
  });
}

}  // namespace
}  // namespace emfold::kernels
