// The `mvn` family: the multivariate normal distribution, with covariance S.
//
//   Density      exp(-d' inverse(S) d / 2) / sqrt(det(2 pi S)),  with d = x - mean
//   Statistics   sum w,  sum w d,  sum w d d',  at the current mean
//   M-step       the weighted mean and covariance of x
//
// With a form whose covariance is a matrix, its node is an EllipticalNode, which sums over missing
// cells exactly. With a diagonal or spherical form it is IndependentGaussians, which keeps only the
// diagonal of d d'. What a form shares between components is left to mstep/form_step.h.
//
// combinators/registry.cc lists it, and node/node.h defines the weights w.
#ifndef EMFOLD_WORKER_MODEL_FAMILIES_MVN_H_
#define EMFOLD_WORKER_MODEL_FAMILIES_MVN_H_

#include "worker/model/node/family.h"

namespace emfold {

Family MvnFamily();

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_MVN_H_
