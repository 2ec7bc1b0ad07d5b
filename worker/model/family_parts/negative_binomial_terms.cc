#include "worker/model/family_parts/negative_binomial_terms.h"

#include <cmath>
#include <random>
#include <utility>

#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/node.h"

namespace emfold {
namespace {

// Under this share of the dispersion, a count's sums would cancel if they came from digammas.
constexpr double kSmallShare = 1e-3;

// The sums of j / (r + j) and of its square over j < x, from their series in j / r.
std::pair<double, double> SumsOfSmallShares(double x, double r) {
  const double first = x * (x - 1) / (2 * r);
  const double second = first * ((2 * x) - 1) / (3 * r);
  const double third = first * first / r;
  const double fourth = second * ((3 * x * (x - 1)) - 1) / (5 * r * r);
  return {first - second + third - fourth, second - (2 * third) + (3 * fourth)};
}

}  // namespace

// In the saddle-point form, in which nothing cancels for large counts.
double LogNegativeBinomial(double x, double mean, double r) {
  if (x == 0) return -r * std::log1p(mean / r);
  if (mean == 0) return kImpossible;
  const double stretch = (r + x) / (r + mean);
  return StirlingGap(r) + StirlingGap(x) - StirlingGap(r + x) - std::log(x) -
         (r * Deviance(stretch, 1)) - (x * Deviance(mean * stretch, x));
}

double DrawNegativeBinomial(double mean, double r, KeyedRandom& random) {
  return DrawPoisson(std::gamma_distribution(r)(random) * mean / r, random);
}

// The term for j = 0 is 1, and is kept apart because Trigamma(r) can overflow.
LargeCountShares::LargeCountShares(double r)
    : r_(r), digamma_(Digamma(r + 1)), trigamma_(Trigamma(r + 1)) {}

ShareSums LargeCountShares::Of(double x) const {
  if (x < kSmallShare * r_) {
    const auto [shares, squares] = SumsOfSmallShares(x, r_);
    return {.shares = shares,
            .squared_shares = squares,
            .complements = x - shares,
            .squared_complements = x - (2 * shares) + squares};
  }
  const double complements = 1 + (r_ * (Digamma(r_ + x) - digamma_));
  const double squares = 1 + (r_ * r_ * (trigamma_ - Trigamma(r_ + x)));
  return {.shares = x - complements,
          .squared_shares = x - (2 * complements) + squares,
          .complements = complements,
          .squared_complements = squares};
}

}  // namespace emfold
