#include "worker/model/predictors/continuous_density.h"

#include <cmath>

namespace emfold {
namespace {

// Relative to a coordinate's scale. The errors of the formula and of rounding are then both near
// 1e-12.
constexpr double kStep = 1e-3;

}  // namespace

ContinuousDensity::RowDerivatives ContinuousDensity::DifferentiateTail(Cell cell,
                                                                       const Coordinates& at,
                                                                       Tail tail) const {
  const double centre = LogTail(cell, at, tail);
  Coordinates steps = Scales(at);
  const auto rise = [&](int a, double along_a, int b, double along_b) {
    Coordinates moved = at;
    moved[a] += along_a * steps[a];
    moved[b] += along_b * steps[b];
    return LogTail(cell, moved, tail) - centre;
  };
  RowDerivatives row;
  Coordinates second_differences = {};
  double sum = 0;
  for (int a = 0, entry = 0; a < coordinates(); ++a) {
    // The step that the coordinate really takes, after rounding.
    steps[a] = (at[a] + (kStep * steps[a])) - at[a];
    const double up = rise(a, 1, a, 0);
    const double down = rise(a, -1, a, 0);
    row.gradient[a] =
        ((8 * (up - down)) - (rise(a, 2, a, 0) - rise(a, -2, a, 0))) / (12 * steps[a]);
    second_differences[a] = up + down;
    for (int b = 0; b < a; ++b) {
      const double diagonal = rise(a, 1, b, 1) + rise(a, -1, b, -1);
      sum += row.curvature[entry++] =
          (second_differences[a] + second_differences[b] - diagonal) / (2 * steps[a] * steps[b]);
    }
    sum += row.curvature[entry++] = -second_differences[a] / (steps[a] * steps[a]);
    sum += row.gradient[a];
  }
  // Only a row whose probability is 0 to any precision fails this.
  return std::isfinite(sum) ? row : RowDerivatives();
}

}  // namespace emfold
