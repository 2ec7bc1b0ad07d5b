// The factor analyser's two products against scalar code, on every instruction set.
#include "worker/kernels/projections.h"

#include "gtest/gtest.h"
#include "tests/worker/kernels/cases.h"

namespace emfold::kernels {
namespace {

constexpr int kColumns = 5;

TEST(Kernels, ProjectionsOfCentredCells) {
  ForEachCase([](int rows, int directions) {
    Lines x(kColumns, 1);
    Lines by_column(2, 2);
    Lines entries(kColumns, 3);
    Lines before(directions + 1, 4);
    Lines after = before;
    AddProjections({.x = x.tile(), .rows = rows, .centre = by_column[0]}, entries.tile(),
                   by_column[1], after.tile().Lines(0, directions), after[directions]);
    ExpectIncreased(after, before, rows, [&](int k, int i) {
      return Sum(kColumns, [&](int j) {
        const double gap = x[j][i] - by_column[0][j];
        return gap * (k < directions ? entries[j][k] : by_column[1][j] * gap);
      });
    });
  });
}

TEST(Kernels, SumsOfProjectedCells) {
  ForEachCase([](int rows, int directions) {
    Lines x(kColumns, 1);
    Lines centre(1, 2);
    Lines weights(1, 3, 0, 1);
    Lines projections(directions, 4);
    Lines moments_before(2, 5);
    Lines moments = moments_before;
    Lines products_before(kColumns, 6);
    Lines products = products_before;
    AccumulateProjected({.x = x.tile(), .rows = rows, .centre = centre[0]}, weights[0],
                        projections.tile(),
                        {.first = moments[0], .second = moments[1], .products = products.tile()});
    const auto gap = [&](int j, int i) { return x[j][i] - centre[0][j]; };
    ExpectIncreased(moments, moments_before, kColumns, [&](int line, int j) {
      return Sum(rows, [&](int i) { return weights[0][i] * std::pow(gap(j, i), line + 1); });
    });
    ExpectIncreased(products, products_before, directions, [&](int j, int k) {
      return Sum(rows, [&](int i) { return weights[0][i] * gap(j, i) * projections[k][i]; });
    });
  });
}

}  // namespace
}  // namespace emfold::kernels
