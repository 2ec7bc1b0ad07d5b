#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_ORDER_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_ORDER_H_

#include <span>
#include <vector>

#include "emfold/v1/model.pb.h"

namespace emfold {

// Lists by falling weight the components of each node that Expand left a count, and drops the
// count. Requires a value for every parameter. States and topics have no weights, so they go by
// their part of `occupancies`, which has an entry for each node, parents first.
void OrderComponents(v1::ModelSpec& spec, std::span<const std::vector<double>> occupancies);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_ORDER_H_
