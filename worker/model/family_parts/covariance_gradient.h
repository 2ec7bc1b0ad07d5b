// The derivative of a normal log-likelihood by its covariance, which EllipticalNode and the normal
// regressions share.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_COVARIANCE_GRADIENT_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_COVARIANCE_GRADIENT_H_

#include <span>

#include "worker/model/math/linear_algebra.h"

namespace emfold {

// Returns P (squares - weight covariance) P / 2, where P is `precision`, row by row. `squares` sums
// the outer products of residuals whose weights add up to `weight`.
SquareMatrix CovarianceGradient(SquareMatrix squares, double weight, const SquareMatrix& covariance,
                                std::span<const double> precision);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_COVARIANCE_GRADIENT_H_
