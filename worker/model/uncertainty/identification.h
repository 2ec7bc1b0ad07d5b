// Tells which parameters a model's form leaves undetermined, wherever its fit has ended.
// IdentificationCheck gathers the sums that this needs.
//
// The information at the estimates cannot always tell. A ridge of maxima may end on a boundary, and
// the information of the other parameters is then regular. But the expected information has the
// same rank at almost every point inside the parameters' ranges, and the model is locally
// identified if that rank is full (Rothenberg, "Identification in parametric models", 1971). The
// sum of the outer products of enough observations' scores has that rank too.
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_IDENTIFICATION_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_IDENTIFICATION_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/compiled/model.h"
#include "worker/model/math/linear_algebra.h"
#include "worker/model/uncertainty/minimal_coordinates.h"

namespace emfold {

// Whether some probability that the fit estimated is close to 0 or 1.
bool HasProbabilityNearEdge(const Model& model, std::span<const double> parameters);

// Mixes each estimated probability with an arbitrary one, which is the same in every fit.
std::vector<double> MoveInside(const Model& model, std::vector<double> parameters);

// `score_products` is the sum at the coordinates' estimate. Returns the position of each value
// that changes along a direction in which no observation has a score.
std::vector<int64_t> FindUnidentified(const MinimalCoordinates& coordinates,
                                      const SquareMatrix& score_products);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_IDENTIFICATION_H_
