#ifndef EMFOLD_WORKER_MODEL_FAMILIES_DIRICHLET_H_
#define EMFOLD_WORKER_MODEL_FAMILIES_DIRICHLET_H_

#include "worker/model/family.h"

namespace emfold {

// p(x) is proportional to prod_j x_j^(concentration_j - 1), for shares that add up to 1.
Family DirichletFamily();

// The same for the two shares x and 1 - x.
Family BetaFamily();

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_DIRICHLET_H_
