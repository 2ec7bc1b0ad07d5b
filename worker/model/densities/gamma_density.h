// The `gamma` family for the Regression node. With t = log(x / mean), its log-density is
//
//   StirlingGap(shape) - shape (exp(t) - 1 - t) - log x.
//
// Coordinate 1 is log(shape). With predictors, eta is log(mean). Without them it is -log(rate), so
// that either parameter can be fixed.
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_GAMMA_DENSITY_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_GAMMA_DENSITY_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// It is censored if the spec says so.
std::unique_ptr<RowDensity> GammaDensity(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_GAMMA_DENSITY_H_
