// Parameter sharing. Expand gives the same key to nodes that share parameters, whether the user
// wrote key= or tie=. Model::Build calls this to make each such group consistent.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_KEYS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_KEYS_H_

#include "absl/status/status.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Checks that the nodes with each key are alike enough to share. If one of them gives a shared
// parameter a starting value, or fixes it, the others then do too. Requires an expanded spec.
absl::Status ReconcileKeys(v1::ModelSpec& spec);

// Whether two nodes have the same family, and covariates that differ at most in their columns.
// Nodes with one key that do not are normal, and share only their variance.
bool HaveSameTerms(const v1::ModelSpec& one, const v1::ModelSpec& other);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_KEYS_H_
