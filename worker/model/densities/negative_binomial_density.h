// The `negative_binomial` family for the Regression node. Its coordinates are log(mean) and log(r),
// where r is the dispersion, and its log-density is
//
//   x eta - (r + x) log(1 + mean / r) + the sum over j < x of log((1 + j / r) / (1 + j)).
//
// See Lawless, "Negative binomial and mixed Poisson regression", 1987.
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_NEGATIVE_BINOMIAL_DENSITY_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_NEGATIVE_BINOMIAL_DENSITY_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// It is truncated at zero if the spec says so.
std::unique_ptr<RowDensity> NegativeBinomialDensity(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_NEGATIVE_BINOMIAL_DENSITY_H_
