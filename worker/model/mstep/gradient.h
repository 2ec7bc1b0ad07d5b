// The gradient of a whole model's objective, which is the log-likelihood minus the priors' penalty.
// By Fisher's identity it needs only the statistics of one E-step (Louis, "Finding the observed
// information matrix when using the EM algorithm", 1982). Estimable::Gradient says what its entries
// mean.
#ifndef EMFOLD_WORKER_MODEL_MSTEP_GRADIENT_H_
#define EMFOLD_WORKER_MODEL_MSTEP_GRADIENT_H_

#include <span>
#include <vector>

#include "worker/model/compiled/model.h"

namespace emfold {

// `statistics` must have been taken under `parameters`, and the result is laid out like those. A
// tied parameter has the sum over its group in the group's first unit, and 0 in the others. A fixed
// one has 0.
std::vector<double> ObjectiveGradient(const Model& model, std::span<const double> statistics,
                                      std::span<const double> parameters);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MSTEP_GRADIENT_H_
