// Turns a spec as it was written into an "expanded" one, in which nothing is implied. Everything
// that fits, scores or stores a model works on expanded specs. For example,
//
//   mixture(2, poisson(x*, rate=[[1, 2], [3, 4]]))
//
// becomes, for data with the columns x1 and x2,
//
//   mixture(record(poisson(x1, rate=1), poisson(x2, rate=2)),
//           record(poisson(x1, rate=3), poisson(x2, rate=4)))
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_EXPAND_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_EXPAND_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Patterns become the `candidates` that they match, counts become listed components, a scalar
// family of several columns becomes a record, and each node gets its options, its own starting
// values and its own key. A mixture with noise=true gets its noise component. A fitted model is
// already in this form.
//
// A node keeps its `count` only to say that its components' order has no meaning.
absl::StatusOr<v1::ModelSpec> Expand(v1::ModelSpec spec, std::span<const std::string> candidates);

// Estimates the memory needed to expand a spec and build its model, apart from the categories that
// the data will add.
absl::StatusOr<int64_t> BytesToExpand(v1::ModelSpec spec, std::span<const std::string> candidates);

// The error for a model of over kMaxParameters. `node` is the one that passes the limit.
absl::Status TooManyParameters(const v1::ModelSpec& node, double parameters);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_EXPAND_H_
