// The `beta` family for the Regression node. With predictors, eta is the logit of the mean and
// coordinate 1 is the log of the precision, alpha + beta (Ferrari and Cribari-Neto, "Beta
// regression for modelling rates and proportions", 2004). Without them the coordinates are
// log(alpha) and log(beta), so that either can be fixed.
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_BETA_DENSITY_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_BETA_DENSITY_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// The total concentration at which a beta or Dirichlet component has collapsed. The usual floor
// would allow more, but past this the terms of the log-density cancel to fewer than seven digits.
inline constexpr double kMaxTotalConcentration = 1e8;

// It is censored if the spec says so.
std::unique_ptr<RowDensity> BetaDensity(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_BETA_DENSITY_H_
