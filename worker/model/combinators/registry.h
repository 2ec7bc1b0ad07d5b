// The registry of every family and combinator in the model language. The parser, the checks and
// Model::Build look a name up here. To add a family, add it to the list in registry.cc.
#ifndef EMFOLD_WORKER_MODEL_COMBINATORS_REGISTRY_H_
#define EMFOLD_WORKER_MODEL_COMBINATORS_REGISTRY_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/model/node/family.h"

namespace emfold {

// Those that users write. FindFamily also knows the leaves of a noise component.
std::span<const Family> AllFamilies();

// For a name that a user typed, FindFamilyOrHint in language/hints.h has a better error.
absl::StatusOr<const Family*> FindFamily(absl::string_view name);

// Requires a registered family, as every node of an expanded spec has.
const Family& FamilyOf(const v1::ModelSpec& spec);

inline std::vector<ParameterInfo> ParametersOf(const v1::ModelSpec& spec) {
  return FamilyOf(spec).parameters(spec);
}

std::vector<std::string> ParameterNames(const v1::ModelSpec& spec);

// The number of a node's children that describe columns. They come first, and are all the children
// except the model of a sequence's length.
inline int ChildrenOfColumns(const v1::ModelSpec& spec) {
  return FamilyOf(spec).takes_length() ? 1 : spec.children_size();
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMBINATORS_REGISTRY_H_
