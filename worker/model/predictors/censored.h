// Censored makes any continuous density take censored=COL. A row then contributes
//
//   the density at its cell x    where COL is 0
//   P(X > x)                     where COL is 1
//   P(X < x)                     where COL is -1
//
// See Klein and Moeschberger, "Survival Analysis", 2003, section 3.5. A family passes its density
// through CensorIfAsked before it hands it to the Regression node.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_CENSORED_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_CENSORED_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/continuous_density.h"

namespace emfold {

// Returns the density itself if the spec has no censored=. Mean and Sample describe the value
// before censoring.
std::unique_ptr<RowDensity> CensorIfAsked(const v1::ModelSpec& spec,
                                          std::unique_ptr<ContinuousDensity> density);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_CENSORED_H_
