// Puts a fitted model's components in a canonical order. The likelihood is the same in any order
// (label switching), so without this the numbering would depend on which start won.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_ORDER_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_ORDER_H_

#include <span>
#include <vector>

#include "emfold/v1/model.pb.h"
#include "worker/model/node/parameter.h"

namespace emfold {

// Sorts components by falling weight, in each node that still has a `count`, and clears the count.
// States and topics have no weights, so they are sorted by how many steps they explain.
// `occupancies` gives that for each node, parents first. Requires a value for every parameter.
void OrderComponents(v1::ModelSpec& spec, std::span<const std::vector<double>> occupancies);

// Renumbers the components in one parameter of their parent: component order[k] becomes number k.
void PermuteComponents(const ParameterInfo& info, std::span<const int> order,
                       std::span<double> values);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_ORDER_H_
