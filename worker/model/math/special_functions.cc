#include "worker/model/math/special_functions.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>

#include "boost/math/special_functions/bessel.hpp"
#include "boost/math/special_functions/beta.hpp"
#include "boost/math/special_functions/digamma.hpp"
#include "boost/math/special_functions/erf.hpp"
#include "boost/math/special_functions/gamma.hpp"
#include "boost/math/special_functions/trigamma.hpp"
#include "boost/math/tools/minima.hpp"

namespace emfold {
namespace {

namespace policies = boost::math::policies;

// Errors become infinities and NaNs, not exceptions, and nothing is promoted to long double.
using NoThrowPolicy = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>, policies::promote_double<false>>;

// From here on, the asymptotic series below are exact to rounding.
constexpr double kLarge = 1000;

// Both inverses start within 50% of the answer, and each Newton step doubles the correct digits.
constexpr int kNewtonSteps = 6;

// I_v(x) / I_(v-1)(x) = x / (x + this), by Perron's continued fraction. Fifty terms reach rounding
// for every v and x, where the functions themselves overflow or underflow.
double BesselRatioExcess(double v, double x) {
  double tail = 0;
  for (int k = 60; k >= 1; --k) tail = ((2 * v) + (2 * k) - 1) * x / ((2 * v) + k + (2 * x) - tail);
  return (2 * v) - tail;
}

double LogScaledBesselOfOrderZero(double x) {
  if (x < 500) return std::log(boost::math::cyl_bessel_i(0, x, NoThrowPolicy())) - x;
  double series = 0;
  for (int k = 6; k >= 1; --k) series = (1 + series) * ((2 * k) - 1) * ((2 * k) - 1) / (8 * k * x);
  return std::log1p(series) - (0.5 * std::log(2 * std::numbers::pi * x));
}

}  // namespace

double LogGamma(double x) { return boost::math::lgamma(x, NoThrowPolicy()); }
double Digamma(double x) { return boost::math::digamma(x, NoThrowPolicy()); }
double Trigamma(double x) { return boost::math::trigamma(x, NoThrowPolicy()); }

double LogFactorial(double count) {
  static const auto table = [] {
    std::array<double, 256> logs = {};
    for (size_t n = 2; n < logs.size(); ++n) logs[n] = LogGamma(static_cast<double>(n) + 1);
    return logs;
  }();
  return count < table.size() ? table[static_cast<size_t>(count)] : LogGamma(count + 1);
}

double LogChoose(double n, double k) {
  return k == 0 || k == n ? 0 : LogFactorial(n) - LogFactorial(k) - LogFactorial(n - k);
}

double LogBeta(double a, double b) { return LogGamma(a) + LogGamma(b) - LogGamma(a + b); }

double LowerGamma(double a, double x) { return boost::math::gamma_p(a, x, NoThrowPolicy()); }
double UpperGamma(double a, double x) { return boost::math::gamma_q(a, x, NoThrowPolicy()); }

double IncompleteBeta(double a, double b, double x, double complement) {
  return x <= complement ? boost::math::ibeta(a, b, x, NoThrowPolicy())
                         : boost::math::ibetac(b, a, complement, NoThrowPolicy());
}

double CentralNormalQuantile(double probability) {
  return std::numbers::sqrt2 * boost::math::erf_inv(probability, NoThrowPolicy());
}

double StirlingGap(double x) {
  if (x < kLarge) return (x * std::log(x)) - x - LogGamma(x);
  return (0.5 * std::log(x / (2 * std::numbers::pi))) - (1 / (12 * x)) + (1 / (360 * x * x * x));
}

double Deviance(double from, double to) {
  const double gap = (from - to) / to;
  if (std::abs(gap) < 1e-4) return gap * gap * (0.5 - (gap * ((1.0 / 3) - (gap / 4))));
  return gap - (gap > -0.5 ? std::log1p(gap) : std::log(from / to));
}

// The inverses follow Minka, "Estimating a Dirichlet distribution" (digamma) and "Estimating a
// Gamma distribution" (log minus digamma).
double InverseDigamma(double y) {
  double x = y >= -2.22 ? std::exp(y) + 0.5 : -1 / (y + std::numbers::egamma);
  for (int step = 0; step < kNewtonSteps && std::isfinite(x); ++step) {
    x -= (Digamma(x) - y) / Trigamma(x);
  }
  return x;
}

double LogMinusDigamma(double x) {
  if (x < kLarge) return std::log(x) - Digamma(x);
  return (1 / (2 * x)) + (1 / (12 * x * x)) - (1 / (120 * x * x * x * x));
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

double LogScaledBessel(int size, double x) {
  // Order 1/2 is sinh(x) sqrt(2 / (pi x)). Each further two dimensions multiply by a ratio over x.
  double log = size % 2 == 0 ? LogScaledBesselOfOrderZero(x)
                             : std::log(x > 0 ? -std::expm1(-2 * x) / x : 2) -
                                   (0.5 * std::log(2 * std::numbers::pi));
  for (int lower = size - 2; lower >= 2; lower -= 2)
    log -= std::log(x + BesselRatioExcess(lower / 2.0, x));
  return log;
}

double BesselRatioComplement(int size, double x) {
  const double excess = BesselRatioExcess(size / 2.0, x);
  return excess / (x + excess);
}

double Bisect(absl::FunctionRef<bool(double)> holds, double low, double high) {
  for (int halvings = 0; halvings < 52; ++halvings) {
    const double middle = std::midpoint(low, high);
    (holds(middle) ? low : high) = middle;
  }
  return high;
}

double MaximiseStep(absl::FunctionRef<double(double)> objective, double low, double high) {
  const auto loss = [objective](double x) { return -objective(x); };
  std::uintmax_t steps = 200;
  const auto [best, least] = boost::math::tools::brent_find_minima(loss, low, high, 26, steps);
  return least < loss(0) ? best : 0;
}

}  // namespace emfold
