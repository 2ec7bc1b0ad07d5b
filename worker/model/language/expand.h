#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_EXPAND_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_EXPAND_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Writes a spec out in full: patterns become columns, counts become listed components, a scalar
// family of several columns becomes a record, and each node gets its options, its own starting
// values and its own key. A fitted model is already in this form.
//
// A node keeps its `count` only to say that its components' order has no meaning.
absl::StatusOr<v1::ModelSpec> Expand(v1::ModelSpec spec, std::span<const std::string> candidates);

// About the memory that expanding it, and building its model, would take without any categories.
absl::StatusOr<int64_t> BytesToExpand(v1::ModelSpec spec, std::span<const std::string> candidates);

// For the node that takes the model past the limit.
absl::Status TooManyParameters(const v1::ModelSpec& node, double parameters);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_EXPAND_H_
