// The covariances C_k of a given form that best fit the components' own estimates S_k. With w_k the
// components' shares of the weight, they minimise
//
//   sum over k of w_k (log det C_k + trace(inverse(C_k) S_k)),
//
// which is all that EM's objective has to say of them (Celeux and Govaert, 1995).
//
// Most forms have a closed solution. An equal shape with variable volumes alternates between the
// two, and an equal orientation with variable shapes between those. Each such step is exact, and
// they begin at the covariances before, so none can lower the objective. EM's later iterations
// finish what one call leaves undone.
#ifndef EMFOLD_WORKER_MODEL_MSTEP_FORM_FIT_H_
#define EMFOLD_WORKER_MODEL_MSTEP_FORM_FIT_H_

#include <span>
#include <vector>

#include "worker/model/node/covariance_form.h"

namespace emfold {

// For each component, the values of its parameter: a matrix, or the variances of a diagonal form.
using Covariances = std::vector<std::vector<double>>;

std::vector<double> WeightedSum(const Covariances& terms, std::span<const double> weights);

// The shares add up to 1. `before` need not have the form. With `holds_axes`, variable shapes keep
// the common orientation that they had before.
Covariances FitForm(CovarianceForm form, const Covariances& estimates,
                    std::span<const double> shares, const Covariances& before,
                    bool holds_axes = false);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MSTEP_FORM_FIT_H_
