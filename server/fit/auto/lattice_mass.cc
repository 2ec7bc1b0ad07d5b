#include "server/fit/auto/lattice_mass.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "worker/model/math/special_functions.h"

namespace emfold {
namespace {

constexpr int kMultiples = 40;

double LogSumOver(double resolution, double end, auto log_density) {
  double sum = 0;
  for (int k = 1; k <= kMultiples && (k + 0.5) * resolution < end; ++k)
    sum += std::exp(log_density(k * resolution));
  return std::log(resolution * sum);
}

}  // namespace

// Poisson's summation formula gives two series for the sum. Each converges within a few terms on
// its own side of the variance h^2 / (2 pi).
double LogMassOnLattice(double variance, double resolution) {
  using std::numbers::pi;
  const double width = std::max(2 * pi * variance / resolution / resolution, 1e-300);
  const double ratio = std::exp(-pi * std::max(width, 1 / width));
  return std::log1p(2 * (ratio + std::pow(ratio, 4))) - (std::log(std::min(width, 1.0)) / 2);
}

double LogMassNearZero(ColumnFamily::Base base, double first, double second, double resolution) {
  if (base == ColumnFamily::kLognormal) {
    const double constant = -std::log(2 * std::numbers::pi * second) / 2;
    return LogSumOver(resolution, HUGE_VAL, [&](double x) {
      const double log = std::log(x);
      return constant - log - ((log - first) * (log - first) / (2 * second));
    });
  }
  if (base == ColumnFamily::kGamma) {
    const double constant = StirlingGap(first) + first;
    return LogSumOver(resolution, HUGE_VAL, [&](double x) {
      const double over_mean = x * second / first;
      return constant + (first * (std::log(over_mean) - over_mean)) - std::log(x);
    });
  }
  const double constant = -LogBeta(first, second);
  return LogSumOver(resolution, 1, [&](double x) {
    return constant + ((first - 1) * std::log(x)) + ((second - 1) * std::log1p(-x));
  });
}

}  // namespace emfold
