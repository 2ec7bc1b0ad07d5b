// Visits the nodes of a ModelSpec, for any code that inspects or edits a whole spec.
#ifndef EMFOLD_WORKER_MODEL_NODE_WALK_H_
#define EMFOLD_WORKER_MODEL_NODE_WALK_H_

#include <algorithm>
#include <type_traits>

#include "emfold/v1/model.pb.h"
#include "worker/model/node/noise.h"

namespace emfold {

// Visits a spec's nodes, each before its children. `Spec` is ModelSpec, const or not.
template <typename Spec, typename Visit>
void ForEachNode(Spec& spec, const Visit& visit) {
  visit(spec);
  if constexpr (std::is_const_v<Spec>) {
    for (Spec& child : spec.children()) ForEachNode(child, visit);
  } else {
    for (Spec& child : *spec.mutable_children()) ForEachNode(child, visit);
  }
}

// The values inside a noise component are not the user's, and do not count.
inline bool HasStartingValues(const v1::ModelSpec& spec) {
  const auto real = spec.children().begin();
  return spec.parameters_size() > 0 ||
         std::any_of(real, real + RealChildren(spec), HasStartingValues);
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_WALK_H_
