#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_INIT_FROM_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_INIT_FROM_H_

#include "absl/status/status.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Fills in the starting values that an expanded spec lacks from a fitted model of its structure.
absl::Status AdoptValues(const v1::ModelSpec& fitted, v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_INIT_FROM_H_
