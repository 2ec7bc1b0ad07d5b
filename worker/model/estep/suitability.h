// Checks that a model suits a dataset, from the schema alone. Rank 0 calls these before a job's
// first pass, so that most mistakes are refused without reading the rows.
#ifndef EMFOLD_WORKER_MODEL_ESTEP_SUITABILITY_H_
#define EMFOLD_WORKER_MODEL_ESTEP_SUITABILITY_H_

#include <string>

#include "absl/status/statusor.h"
#include "worker/data/schema.h"
#include "worker/model/compiled/model.h"

namespace emfold {

// Checks that the dataset has every column that the model needs, in a form that it can read.
absl::Status CheckColumns(const Model& model, const Schema& schema);

// Refuses a cell that has density zero in every component, whatever the parameters. The schema
// knows only a few cells of each column, so a fit's first pass may find others (see
// zero_density.h). It includes CheckAngles.
absl::Status CheckSupport(const Model& model, const Schema& schema);

inline bool ReadsRadians(const Input& input) {
  return !input.is_predictor && input.family->reads_angles && !PeriodOf(*input.spec);
}

// Refuses a column of angles that has no period= and cannot be in radians.
absl::Status CheckAngles(const Model& model, const Schema& schema);

// How to read the --labels column, which gives the known components of the root.
absl::StatusOr<ColumnUse> LabelUse(const v1::ModelSpec& root, const std::string& column,
                                   const Schema& schema);

inline constexpr const char* kWarningOfBound =
    "lda has no exact likelihood, so the log-likelihood is a lower bound; compare it only with "
    "another lda's";

// The error for a cell outside a family's support. `place` names the cell's row and column.
absl::Status OutsideSupport(const std::string& place, const std::string& cell,
                            const Family& family);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ESTEP_SUITABILITY_H_
