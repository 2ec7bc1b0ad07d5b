// The `regression` family. regression(y, x1, x2) is gaussian(y, given=[x1, x2]): node/predictors.h
// reads the columns after the first as predictors, and predictors/normal_regression.h has the node.
//
// combinators/registry.cc lists it.
#ifndef EMFOLD_WORKER_MODEL_FAMILIES_REGRESSION_H_
#define EMFOLD_WORKER_MODEL_FAMILIES_REGRESSION_H_

#include "worker/model/node/family.h"

namespace emfold {

Family RegressionFamily();

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_REGRESSION_H_
