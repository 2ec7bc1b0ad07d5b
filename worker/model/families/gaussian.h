#ifndef EMFOLD_WORKER_MODEL_FAMILIES_GAUSSIAN_H_
#define EMFOLD_WORKER_MODEL_FAMILIES_GAUSSIAN_H_

#include <memory>

#include "worker/model/family.h"

namespace emfold {

// The normal distribution of one column, by mean and variance.
Family GaussianFamily();

// Independent normal columns, which is also what two of mvn's forms are. The parameters are the
// means, then a variance for each column or, if `spherical`, one for all.
std::unique_ptr<Node> MakeIndependentGaussians(int columns, bool spherical);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_GAUSSIAN_H_
