// The `exponential` family for the Regression node. Eta is the log of the mean, so the log-density
// is -eta - x exp(-eta).
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_EXPONENTIAL_DENSITY_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_EXPONENTIAL_DENSITY_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// It is censored if the spec says so.
std::unique_ptr<RowDensity> ExponentialDensity(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_EXPONENTIAL_DENSITY_H_
