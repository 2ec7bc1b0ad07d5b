// The `inverse_gaussian` family for the Regression node, which it needs for censoring. Its
// coordinates are log(mean) and log(shape). With a and b = sqrt(shape / x) (x / mean -+ 1),
//
//   P(X < x) = Phi(a) + exp(2 shape / mean) Phi(-b).
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_INVERSE_GAUSSIAN_DENSITY_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_INVERSE_GAUSSIAN_DENSITY_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/base/random.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// It is censored if the spec says so.
std::unique_ptr<RowDensity> InverseGaussianDensity(const v1::ModelSpec& spec);

double DrawInverseGaussian(double mean, double shape, KeyedRandom& random);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_INVERSE_GAUSSIAN_DENSITY_H_
