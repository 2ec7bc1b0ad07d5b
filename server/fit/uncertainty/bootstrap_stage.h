// Standard errors by the bootstrap (Efron and Tibshirani, 1993): the standard deviation of each
// parameter over refits to replicates of the data. BeginErrorStage calls it.
//
// A replicate resamples the observations, by giving each a keyed weight (see resampling.h). A few
// sequences are too few to resample, so their replicates are simulated from the fitted model (see
// simulated_cells.h). Each refit starts at the fit, and a batch of them shares each round.
#ifndef EMFOLD_SERVER_FIT_UNCERTAINTY_BOOTSTRAP_STAGE_H_
#define EMFOLD_SERVER_FIT_UNCERTAINTY_BOOTSTRAP_STAGE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/fit/uncertainty/error_stage.h"

namespace emfold {

absl::StatusOr<std::unique_ptr<ErrorStage>> BeginBootstrapStage(Cluster& cluster,
                                                                const ChosenFit& chosen);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_UNCERTAINTY_BOOTSTRAP_STAGE_H_
