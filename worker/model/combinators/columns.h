// Works out which columns each node of a spec describes, and checks that together they form one
// joint distribution. Expand calls ResolveColumns, and sampling follows DrawingOrder.
#ifndef EMFOLD_WORKER_MODEL_COMBINATORS_COLUMNS_H_
#define EMFOLD_WORKER_MODEL_COMBINATORS_COLUMNS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Replaces each pattern with the `candidates` that it matches, in their order. Then checks that no
// column is described twice or is its own predictor, and that the components of a mixture describe
// the same columns.
absl::Status ResolveColumns(std::span<const std::string> candidates, v1::ModelSpec& spec);

// The `candidates` that a pattern matches, in their order. It is an error if there is none.
absl::StatusOr<std::vector<std::string>> ColumnsMatching(const std::string& pattern,
                                                         std::span<const std::string> candidates);

// The fields of a record in topological order: each comes after those that describe its predictors.
// Fields in a cycle, which ResolveColumns refuses, are left out.
std::vector<int> DrawingOrder(const v1::ModelSpec& record);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMBINATORS_COLUMNS_H_
