#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_KEYS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_KEYS_H_

#include "absl/status/status.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Checks that the nodes under each key of an expanded spec can share, and gives them all the
// starting values, and the `fixed`, that any of them has for what they share.
absl::Status ReconcileKeys(v1::ModelSpec& spec);

// Whether a node shares this parameter with the others under its key.
bool IsTied(const v1::ModelSpec& spec, absl::string_view parameter);

bool IsFixed(const v1::ModelSpec& spec, absl::string_view parameter);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_KEYS_H_
