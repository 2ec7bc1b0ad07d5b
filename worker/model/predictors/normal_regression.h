// The node of `gaussian`, `lognormal` and `mvn` with predictors or lags, and of `regression`.
//
//   Density      normal, with mean intercept + x . coefficients, and one variance or covariance
//   Statistics   the first and second moments of the centred x and the residuals
//   M-step       weighted least squares, and the residuals' mean square (see LeastSquares)
//
// A row that lacks only some of an mvn's cells counts with their conditional moments. A censored
// column has no such closed form, and goes to the Regression node instead.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_NORMAL_REGRESSION_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_NORMAL_REGRESSION_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "worker/model/node/family.h"

namespace emfold {

// Whether the spec has predictors and no censoring.
bool IsNormalRegression(const v1::ModelSpec& spec);

// What has the normal distribution. The logs must be the first of Family::derived.
enum class NormalScale : uint8_t { kCells, kLogs };

// In these, `plain` describes the family without predictors: a mean, and a variance or covariance.
std::vector<ParameterInfo> NormalRegressionParameters(const v1::ModelSpec& spec,
                                                      const std::vector<ParameterInfo>& plain);
std::unique_ptr<Node> MakeNormalRegression(const v1::ModelSpec& spec,
                                           const std::vector<ParameterInfo>& plain,
                                           NormalScale scale = NormalScale::kCells);

// The equations of the family without predictors, given its mean and its variance or covariance.
using PlainEquations = std::vector<LinearEquation> (*)(const v1::ModelSpec& spec,
                                                       const double* mean,
                                                       const double* covariance);

// Family::equations, from that of the family without predictors. An equation can hold only numbers
// of the same row, so a node with a factor, a lag or censoring has none.
std::vector<LinearEquation> NormalRegressionEquations(const v1::ModelSpec& spec,
                                                      const double* parameters,
                                                      PlainEquations plain);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_NORMAL_REGRESSION_H_
