// The part of a factor analyser's M-step that fits its loadings L and its noise N.
//
// For the covariance C = L L' + N and the ScatterSketch S = F F' + R, minus twice the mean
// log-likelihood is, up to a constant,
//
//   log det C + trace(inverse(C) S)  <=  log det C + trace(inverse(C) F F') + trace(inverse(N) R).
//
// The two sides are equal where the statistics were taken, so a step that lowers the bound raises
// the likelihood. The best loadings under the bound are the principal axes of F: a step of subspace
// iteration, which gains from any start. The usual EM (Ghahramani and Hinton, 1996) uses the same
// sums, but its bound is looser, and it all but stops as a noise variance nears 0.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_FACTOR_UPDATE_H_
#define EMFOLD_WORKER_MODEL_FACTORS_FACTOR_UPDATE_H_

#include "worker/model/factors/factor_layout.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// No noise variance falls under this share of its column's variance in the same component. The
// bound needs the square of the share, so rounding rules out a much smaller one.
inline constexpr double kNoiseFloor = 1e-6;

// The means must have been updated.
void UpdateLoadingsAndNoise(const FactorLayout& layout, const UpdateGroup& group);

// The floor on the noise of a column that has this variance in its component.
double NoiseFloor(double variance, const ColumnSummary& column);

// A number of about size 1 that follows no pattern, and so is orthogonal to no factor.
double ArbitraryLoading(int column, int factor);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_FACTOR_UPDATE_H_
