// The `bernoulli`, `binomial` and `geometric` families for the Regression node. kernels/counts.h
// has the formula.
//
// For the first two, eta is the logit of the probability. For the geometric it is the log of the
// mean, and a count of x has the likelihood of x successes in x + 1 trials at that logit.
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_BINOMIAL_DENSITY_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_BINOMIAL_DENSITY_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// Each is truncated at zero if the spec says so.
std::unique_ptr<RowDensity> BinomialDensity(const v1::ModelSpec& spec);
std::unique_ptr<RowDensity> GeometricDensity(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_BINOMIAL_DENSITY_H_
