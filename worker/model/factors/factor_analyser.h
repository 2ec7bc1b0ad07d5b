// The node of `mvn` with factors=, a factor analyser:
//
//   x = mean + loadings z + noise,   for a few standard normal factors z and independent noise
//
//   Density      normal, with the covariance of factor_covariance.h
//   Statistics   the first moments, and the ScatterSketch of the second
//   M-step       factor_means.h, and then factor_update.h
//
// A row costs columns times factors, and nothing is as large as columns squared. With predictors,
// the mean is intercept + x . coefficients.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_FACTOR_ANALYSER_H_
#define EMFOLD_WORKER_MODEL_FACTORS_FACTOR_ANALYSER_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/node/node.h"

namespace emfold {

std::unique_ptr<Node> MakeFactorAnalyser(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_FACTOR_ANALYSER_H_
