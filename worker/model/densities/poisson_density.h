// The `poisson` family for the Regression node. Eta is log(rate), and kernels/counts.h has the
// formula. The family's derived column must be -log x!.
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_POISSON_DENSITY_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_POISSON_DENSITY_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// It is truncated at zero if the spec says so.
std::unique_ptr<RowDensity> PoissonDensity(const v1::ModelSpec& spec);

// Slow, but right for a large count or rate, and for rate 0, at which 0 log(rate) would be NaN.
double CarefulLogPoisson(double x, double rate);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_POISSON_DENSITY_H_
