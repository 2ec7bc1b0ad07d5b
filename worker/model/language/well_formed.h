#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_WELL_FORMED_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_WELL_FORMED_H_

#include "absl/status/status.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Checks what needs no data: that each node names a family, and has only what that family takes.
absl::Status CheckWellFormed(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_WELL_FORMED_H_
