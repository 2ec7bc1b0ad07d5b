// The arithmetic on lines against scalar code, on every instruction set.
#include "worker/kernels/lines.h"

#include <algorithm>
#include <array>

#include "gtest/gtest.h"
#include "tests/worker/kernels/cases.h"

namespace emfold::kernels {
namespace {

TEST(Kernels, ArithmeticOnLines) {
  ForEachCase([](int rows, int seed) {
    Lines in(2, seed);
    Lines out(5, 0);
    Add(in[0], in[1], rows, out[0]);
    Subtract(in[0], in[1], rows, out[1]);
    Multiply(in[0], in[1], rows, out[2]);
    Centre(in[0], 3, rows, out[3]);
    MultiplyByRest(in[0], 1, in[1], rows, out[4]);
    for (int i = 0; i < rows; ++i) {
      const double a = in[0][i];
      const double b = in[1][i];
      EXPECT_EQ((std::array{out[0][i], out[1][i], out[2][i], out[3][i], out[4][i]}),
                (std::array{a + b, a - b, a * b, a - 3, a * (1 - b)}));
    }
  });
}

TEST(Kernels, TheFirstOfTheGreatestLinesIsFound) {
  ForEachCase([](int rows, int seed) {
    Lines in(3, seed, 0, 1);
    Lines out(1, 0);
    in[1][0] = in[2][0] = 2;
    FindGreatest({.data = in[0], .lines = 3, .stride = in[1] - in[0]}, rows, out[0]);
    for (int i = 0; i < rows; ++i) {
      const std::array values = {in[0][i], in[1][i], in[2][i]};
      EXPECT_EQ(out[0][i], std::ranges::max_element(values) - values.begin());
    }
  });
}

TEST(Kernels, AWeightOfZeroHidesAnInfiniteValue) {
  ForEachCase([](int rows, int seed) {
    Lines weights(1, seed, 1, 2);
    Lines line(1, 0, 4, 4);
    weights[0][0] = 0;
    line[0][0] = kInfinity;
    Weigh(weights[0], rows, line[0]);
    for (int i = 0; i < rows; ++i) EXPECT_EQ(line[0][i], 4 * weights[0][i]);
  });
}

}  // namespace
}  // namespace emfold::kernels
