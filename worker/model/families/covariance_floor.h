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

// What to add to every estimate so that it has a small, equal variance in the directions in which
// the data as a whole have none. Empty if there are no such directions; a warning names their
// cause.
std::vector<double> RidgeForFlatDirections(const SquareMatrix& pooled, const Background& background,
                                           std::span<const std::string> column_names,
                                           std::vector<std::string>& warnings);

// Adds that ridge, which is the background's survey, and then lifts any eigenvalue that is still
// under the floor. Returns whether one was.
bool FloorCovariance(const Background& background, SquareMatrix& covariance);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_COVARIANCE_FLOOR_H_
