// Keeps an estimated covariance matrix positive definite. EllipticalNode calls it in the M-step.
//
// A covariance can be singular for two reasons. The data as a whole may not vary in some direction,
// because columns are constant or collinear; such a direction is called "flat". Or one component
// may have collapsed onto a few rows. Only the second is reported as reaching the floor. All of
// this works on standardised columns, so the units of measurement do not matter.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_COVARIANCE_FLOOR_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_COVARIANCE_FLOOR_H_

#include <span>
#include <string>
#include <vector>

#include "worker/model/math/linear_algebra.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// Takes the covariance of all the rows, and returns an empty vector if no direction is flat.
// Otherwise returns the number of directions that are not flat, followed by a unit vector for each,
// and warns of collinear columns or too few rows.
std::vector<double> FindVaryingDirections(const SquareMatrix& pooled,
                                          const DataProfile& data_profile,
                                          std::span<const std::string> column_names,
                                          std::vector<std::string>& warnings);

// `data_profile.survey` must be the result of FindVaryingDirections. Gives each flat direction a
// small variance, the same in every component. Then raises any eigenvalue that is under
// kVarianceFloor, and returns whether there was one.
bool FloorCovariance(const DataProfile& data_profile, SquareMatrix& covariance);

// Adds a ridge to the diagonal. That replaces FloorCovariance, unless it is 0 or too small to make
// the matrix positive definite. Returns whether the floor applied.
bool RegulariseCovariance(const DataProfile& data_profile, double ridge, SquareMatrix& covariance);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_COVARIANCE_FLOOR_H_
