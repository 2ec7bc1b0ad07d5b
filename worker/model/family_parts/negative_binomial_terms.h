// The arithmetic of the negative binomial distribution with dispersion r, which its family and its
// RowDensity share. The derivatives of log p(x) in r are sums over j < x of the "shares" j / (r +
// j), of their complements r / (r + j), and of the squares of each.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_NEGATIVE_BINOMIAL_TERMS_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_NEGATIVE_BINOMIAL_TERMS_H_

#include <algorithm>

#include "worker/base/random.h"

namespace emfold {

// Counts under this take their terms from a table.
inline constexpr int kTabledCounts = 64;

// Data that vary no more than a Poisson's would send the dispersion to infinity. It stops where the
// variance is within a millionth of the mean.
inline double MaxDispersion(double mean) { return 1e6 * std::max(1.0, mean); }

// A component of nearly all zeros would send it to 0.
inline constexpr double kMinDispersion = 1e-10;

double LogNegativeBinomial(double x, double mean, double r);
double DrawNegativeBinomial(double mean, double r, KeyedRandom& random);

struct ShareSums {
  double shares;
  double squared_shares;
  double complements;
  double squared_complements;
};

// The sums for a count of 1 or more, in a time that does not grow with it.
class LargeCountShares {
 public:
  explicit LargeCountShares(double r);

  ShareSums Of(double x) const;

 private:
  double r_;
  double digamma_;
  double trigamma_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_NEGATIVE_BINOMIAL_TERMS_H_
