#include "worker/model/special_functions.h"

#include <cmath>
#include <numbers>

#include "boost/math/special_functions/digamma.hpp"
#include "boost/math/special_functions/gamma.hpp"
#include "boost/math/special_functions/trigamma.hpp"

namespace emfold {
namespace {

namespace policies = boost::math::policies;

// Errors become infinities and NaNs, not exceptions, and nothing is promoted to long double.
using Quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>, policies::promote_double<false>>;

// From here on, the asymptotic series below are exact to rounding.
constexpr double kLarge = 1000;

// Both solvers start within 50% and then double their digits with each step.
constexpr int kNewtonSteps = 6;

double Digamma(double x) { return boost::math::digamma(x, Quiet()); }
double Trigamma(double x) { return boost::math::trigamma(x, Quiet()); }

}  // namespace

double LogGamma(double x) { return boost::math::lgamma(x, Quiet()); }

double StirlingGap(double x) {
  if (x < kLarge) return (x * std::log(x)) - x - LogGamma(x);
  return (0.5 * std::log(x / (2 * std::numbers::pi))) - (1 / (12 * x)) + (1 / (360 * x * x * x));
}

double Deviance(double from, double to) {
  const double gap = (from - to) / to;
  if (std::abs(gap) < 1e-4) return gap * gap * (0.5 - (gap * ((1.0 / 3) - (gap / 4))));
  return gap - (gap > -0.5 ? std::log1p(gap) : std::log(from / to));
}

// Both follow Minka, "Estimating a Gamma distribution" and "Estimating a Dirichlet distribution".
double InverseDigamma(double y) {
  double x = y >= -2.22 ? std::exp(y) + 0.5 : -1 / (y + std::numbers::egamma);
  for (int step = 0; step < kNewtonSteps && std::isfinite(x); ++step) {
    x -= (Digamma(x) - y) / Trigamma(x);
  }
  return x;
}

double InverseLogMinusDigamma(double y) {
  // Inverts y = 1/(2x) + 1/(12x^2) - 1/(120x^4).
  if (y < 0.5 / kLarge) return (0.5 / y) + (1.0 / 6) - (y / 18) - (4 * y * y / 135);
  double x = (3 - y + std::sqrt(((y - 3) * (y - 3)) + (24 * y))) / (12 * y);
  for (int step = 0; step < kNewtonSteps; ++step) {
    x = 1 / ((1 / x) + ((std::log(x) - Digamma(x) - y) / (x - (x * x * Trigamma(x)))));
  }
  return x;
}

}  // namespace emfold
