// Turns the information into the errors of the parameters as the model reports them. With a the
// derivative of a value by the coordinates, I the information and B the sum of the outer products
// of the observations' scores, the value's variance is
//
//   observed:  a' I^-1 a
//   robust:    a' I^-1 B I^-1 a    (White, 1982)
//
// Each interval is symmetric on the scale on which its value is unbounded, such as the log of a
// variance or the log-odds of a probability.
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_DELTA_METHOD_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_DELTA_METHOD_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/math/linear_algebra.h"
#include "worker/model/uncertainty/information.h"
#include "worker/model/uncertainty/minimal_coordinates.h"
#include "worker/model/uncertainty/parameter_errors.h"

namespace emfold {

struct DeltaMethodResult {
  ParameterErrors errors;
  // The positions of the values that have no error because they are not identified.
  std::vector<int64_t> unidentified;
};

// The information was measured at `point`, and the intervals lie around the coordinates' estimate.
// `score_products` is B, or null for observed errors.
DeltaMethodResult ApplyDeltaMethod(const MinimalCoordinates& coordinates,
                                   std::span<const double> point, const Information& information,
                                   const SquareMatrix* score_products, double level);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_DELTA_METHOD_H_
