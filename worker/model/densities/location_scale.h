// The densities in which z = (y - eta) / width has a fixed distribution, where y is the cell or its
// log. They are the accelerated failure time models of survival analysis (Kalbfleisch and Prentice,
// "The Statistical Analysis of Failure Time Data", 2002). The Regression node calls them.
//
//   Family      y       z is            eta           Coordinate 1
//   gaussian    x       normal          mean          log(variance)
//   lognormal   log x   normal          mean_log      log(variance_log)
//   logistic    x       logistic        location      log(scale)
//   weibull     log x   extreme value   log(scale)    log(shape)
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_LOCATION_SCALE_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_LOCATION_SCALE_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// Each is censored if the spec says so.
std::unique_ptr<RowDensity> GaussianDensity(const v1::ModelSpec& spec);
std::unique_ptr<RowDensity> LognormalDensity(const v1::ModelSpec& spec);
std::unique_ptr<RowDensity> LogisticDensity(const v1::ModelSpec& spec);
std::unique_ptr<RowDensity> WeibullDensity(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_LOCATION_SCALE_H_
