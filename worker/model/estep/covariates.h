// The rules for the cells of the columns that a model conditions on: which gaps leave an
// observation out, which are errors, and what an exposure, a number of trials and a censoring code
// may be. BoundModel applies them when it binds a shard.
#ifndef EMFOLD_WORKER_MODEL_ESTEP_COVARIATES_H_
#define EMFOLD_WORKER_MODEL_ESTEP_COVARIATES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "worker/model/estep/bound_model.h"

namespace emfold {

// Whether an observation that lacks this input is left out, as for a mixture's predictor.
bool IsRequired(const Input& input);

Exclusions ExclusionsOf(const Model& model);

// Names the first cell that its node cannot use. A row of weight 0 may hold anything.
absl::Status CheckCovariates(const BoundModel& bound);

// Says which covariates have gaps or unknown levels, and what becomes of those rows.
std::vector<std::string> WarnOfMissingPredictors(const Model& model, const Schema& schema);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ESTEP_COVARIATES_H_
