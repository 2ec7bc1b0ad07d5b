// The log-likelihood of counts whose parameter differs from row to row, and its derivatives in the
// linear predictor eta. The densities of Poisson and logistic regression call them.
//
//   Poisson    x eta - exp(eta) - log x!
//   binomial   x eta - trials log(1 + exp(eta)),  without the binomial coefficient
//
// A cell that is NaN adds nothing. Any other outside the support scores -inf. The derivatives of
// both are 0.
#ifndef EMFOLD_WORKER_KERNELS_COUNTS_H_
#define EMFOLD_WORKER_KERNELS_COUNTS_H_

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// Each array has `rows` values, a multiple of kRowGroup. Every eta must be finite.
struct CountRows {
  int rows;
  const double* cells;
  const double* eta;
};

// The first derivative, and minus the second.
struct CountDerivatives {
  double* gradient;
  double* curvature;
};

// For the Poisson, eta is clamped to this size before exp, so that sums over rows stay finite.
inline constexpr double kMaxLogRate = 300;

// From here on, the terms of the Poisson's log-density cancel to fewer than ten digits.
inline constexpr double kLargeCount = 1e5;

// `base_measure` has -log x!. It leaves out the counts from kLargeCount on, and returns whether
// there were any.
bool AddPoissonScores(CountRows counts, const double* base_measure, double* scores);
void DifferentiatePoisson(CountRows counts, CountDerivatives out);

// For a binomial with no predictors. The four lines get 1, the successes, the failures and 0 for a
// cell in the support. For any other they get 0, 0, 0 and its log-density.
void MarkSuccesses(const double* cells, double trials, int rows, Tile lines);

void AddBinomialScores(CountRows counts, const double* trials, double* scores);
void DifferentiateBinomial(CountRows counts, const double* trials, CountDerivatives out);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_COUNTS_H_
