#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_KEYS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_KEYS_H_

#include "absl/status/status.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Checks that the nodes under each key of an expanded spec can share, and gives them all the
// starting values, and the `fixed`, that any of them has for what they share.
absl::Status ReconcileKeys(v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_KEYS_H_
