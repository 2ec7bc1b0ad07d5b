#include "worker/model/math/tails.h"

#include <cmath>
#include <numbers>

#include "worker/model/math/special_functions.h"

namespace emfold {
namespace {

// Under this a tail is close to underflow.
constexpr double kSmallTail = 1e-250;
// From here on, the fraction for the normal hazard is exact to rounding.
constexpr double kFarNormal = 5;
// Enough terms for each fraction, where it is used.
constexpr int kTerms = 40;

// log(x^a exp(-x) / Gamma(a)).
double LogGammaFactor(double a, double x) { return StirlingGap(a) - (a * Deviance(x, a)); }

double NormalTail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

}  // namespace

double NormalLogDensity(double z) { return -((z * z) + std::log(2 * std::numbers::pi)) / 2; }

double NormalLogTail(double z) {
  if (z < 0) return std::log1p(-NormalTail(-z));
  if (z < kFarNormal) return std::log(NormalTail(z));
  return NormalLogDensity(z) - std::log(z + NormalHazardExcess(z));
}

double NormalHazardExcess(double z) {
  if (z < kFarNormal) return (std::exp(NormalLogDensity(z)) / NormalTail(z)) - z;
  double rest = 0;
  for (int k = kTerms; k >= 1; --k) rest = k / (z + rest);
  return rest;
}

double LogLowerGamma(double a, double x) {
  const double tail = LowerGamma(a, x);
  if (tail > kSmallTail) return std::log(tail);
  double rest = 0;
  for (int k = kTerms; k >= 1; --k) {
    const double even = k * x / (a + (2 * k) + rest);
    rest = -(a + k - 1) * x / (a + (2 * k) - 1 + even);
  }
  return LogGammaFactor(a, x) - std::log(a + rest);
}

double LogUpperGamma(double a, double x) {
  const double tail = UpperGamma(a, x);
  if (tail > kSmallTail) return std::log(tail);
  double rest = 0;
  for (int k = kTerms; k >= 1; --k) rest = k * (a - k) / (x - a + (2 * k) + 1 + rest);
  return LogGammaFactor(a, x) - std::log(x - a + 1 + rest);
}

double LogIncompleteBeta(double a, double b, double x, double complement) {
  const double tail = IncompleteBeta(a, b, x, complement);
  if (tail > kSmallTail) return std::log(tail);
  double rest = 0;
  for (int k = kTerms; k >= 1; --k) {
    const double n = a + (2 * k);
    const double even = k * (b - k) * x / ((n - 1) * n * (1 + rest));
    rest = -(a + (k - 1)) / (a + (2 * (k - 1))) * (a + b + (k - 1)) / (n - 1) * x / (1 + even);
  }
  const double log_x = x <= complement ? std::log(x) : std::log1p(-complement);
  const double log_complement = x <= complement ? std::log1p(-x) : std::log(complement);
  return (a * log_x) + (b * log_complement) - LogBeta(a, b) - std::log(a * (1 + rest));
}

}  // namespace emfold
