// Small helpers for the families whose support is the positive numbers or the counts: tests of a
// cell, first guesses, limits on how narrow a component may be, and safe random draws.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_SUPPORTS_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_SUPPORTS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "emfold/v1/model.pb.h"
#include "worker/base/random.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// A derived column: log x, and NaN unless x is above 0.
inline double LogOfPositive(double x) {
  return x > 0 ? std::log(x) : std::numeric_limits<double>::quiet_NaN();
}

// A positive first guess at a column's mean. The true mean may be negative, if another component is
// there to describe the negative cells.
inline double PositiveMean(const ColumnSummary& column) {
  return column.mean > 0 ? column.mean : std::sqrt(column.Scale());
}

// The upper limit on "sharpness", mean^2 / variance, that follows from kVarianceFloor. It is at
// least a million, because a component near 0 can be far narrower than its column and still be wide
// relative to its own mean.
inline double SharpnessLimit(double mean, const ColumnSummary& column) {
  return std::max(mean / column.Scale() * mean / kVarianceFloor, 1e6);
}

// The sharpness that gives this variance, for RaiseSpread. It is at least 1, because a lower value
// would pile the density up at 0 rather than widen it.
inline double SharpnessAt(double mean, double variance) {
  return std::max(mean / variance * mean, 1.0);
}

// Keeps a draw that has underflowed inside the support.
inline double AboveZero(double x) { return std::max(x, std::numeric_limits<double>::min()); }

inline bool IsCount(double x) { return x >= 0 && x == std::floor(x); }

// For Family::admits.
inline bool AdmitsPositive(double x, const v1::ModelSpec& /*spec*/) { return x > 0; }
inline bool AdmitsCount(double x, const v1::ModelSpec& /*spec*/) { return IsCount(x); }

inline double DrawPoisson(double rate, KeyedRandom& random) {
  // Past this a count would overflow, and the normal limit is exact to rounding.
  constexpr double kHugeRate = 1e15;
  if (rate > kHugeRate) return std::round(std::normal_distribution(rate, std::sqrt(rate))(random));
  return rate > 0 ? static_cast<double>(std::poisson_distribution<int64_t>(rate)(random)) : 0;
}

// Draws from a Dirichlet distribution.
std::vector<double> DrawShares(std::span<const double> concentrations, KeyedRandom& random);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_SUPPORTS_H_
