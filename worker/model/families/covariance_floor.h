// Keeps an estimated covariance matrix invertible. All of it works on standardised columns, so
// that no unit of measurement matters.
#ifndef EMFOLD_WORKER_MODEL_FAMILIES_COVARIANCE_FLOOR_H_
#define EMFOLD_WORKER_MODEL_FAMILIES_COVARIANCE_FLOOR_H_

#include <span>
#include <string>
#include <vector>

#include "worker/model/linear_algebra.h"
#include "worker/model/update_group.h"

namespace emfold {

// The unit vectors, one after another, along which the data as a whole have no variance. If there
// are any, a warning names their cause.
std::vector<double> FindFlatDirections(const SquareMatrix& pooled, const Background& background,
                                       std::span<const std::string> column_names,
                                       std::vector<std::string>& warnings);

// Gives those directions, which are the background's survey, a small variance that is the same in
// every component. Then lifts any eigenvalue that is under the floor, and returns whether one was.
bool FloorCovariance(const Background& background, SquareMatrix& covariance);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_COVARIANCE_FLOOR_H_
