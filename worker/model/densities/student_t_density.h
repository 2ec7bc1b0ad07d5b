// The `student_t` family for the Regression node. Its coordinates are the location, log(scale) and
// log(df). With z = (x - location) / scale, the log-density is
//
//   LogConstantOfT(df, 1) - log(scale) - (df + 1) / 2 log(1 + z^2 / df).
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_STUDENT_T_DENSITY_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_STUDENT_T_DENSITY_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// The df from which a fit starts.
inline constexpr double kInitialDegrees = 8;

// It is censored if the spec says so.
std::unique_ptr<RowDensity> StudentTDensity(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_STUDENT_T_DENSITY_H_
