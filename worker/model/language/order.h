#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_ORDER_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_ORDER_H_

#include "emfold/v1/model.pb.h"

namespace emfold {

// Lists by falling weight the components of each mixture that Expand left a count, and drops the
// count. Requires a value for every parameter.
void OrderComponents(v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_ORDER_H_
