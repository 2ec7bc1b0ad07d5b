// Sums the outer products of the observations' scores. They are the middle of the sandwich, and
// their rank shows whether a model is identified.
#ifndef EMFOLD_SERVER_FIT_UNCERTAINTY_SCORE_PRODUCTS_H_
#define EMFOLD_SERVER_FIT_UNCERTAINTY_SCORE_PRODUCTS_H_

#include <functional>
#include <span>

#include "server/cluster/model_session.h"
#include "server/cluster/round.h"
#include "worker/model/math/linear_algebra.h"
#include "worker/model/uncertainty/minimal_coordinates.h"

namespace emfold {

struct ScoreProductsRequest {
  std::span<const double> point;
  // Score j is a forward difference, for which coordinate j alone takes its value from here.
  std::span<const double> moved;
  // Sampling weights count squared, and frequencies once.
  bool squares_weights = false;
  // What the sum is multiplied by.
  double factor = 1;
};

// It costs as much as one pass for each coordinate, and one more.
void AddScoreProductsPass(Round& round, ModelSession& session,
                          const MinimalCoordinates& coordinates,
                          const ScoreProductsRequest& request,
                          std::function<void(const SquareMatrix&)> receive);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_UNCERTAINTY_SCORE_PRODUCTS_H_
