// The parameter list of a family with predictors, in the order that node/predictors.h gives. The
// Regression node and the nodes for normal and categorical columns all use it.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_COVARIATE_PARAMETERS_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_COVARIATE_PARAMETERS_H_

#include <vector>

#include "emfold/v1/model.pb.h"
#include "worker/model/node/parameter.h"
#include "worker/model/node/predictors.h"
#include "worker/model/predictors/predictor_summary.h"

namespace emfold {

// `driven` is the parameter that the predictors replace. It gives the intercept's shape.
inline std::vector<ParameterInfo> ParametersWithPredictors(const v1::ModelSpec& spec,
                                                           const ParameterInfo& driven,
                                                           const std::vector<ParameterInfo>& rest) {
  const ParameterInfo intercept = {
      .name = "intercept",
      .shape = driven.shape,
      .role = ParameterRole::kLocation,
      .domain = driven.domain == Domain::kSimplex ? Domain::kLogits : Domain::kReal,
      .category_axes = driven.category_axes};
  ParameterInfo coefficients = intercept;
  coefficients.name = "coefficients";
  coefficients.shape.insert(coefficients.shape.begin(), CountTerms(spec));
  coefficients.role = ParameterRole::kSlopes;
  coefficients.takes_prior = true;
  std::vector<ParameterInfo> parameters = {intercept, coefficients};
  parameters.insert(parameters.end(), rest.begin(), rest.end());
  AddPredictorSummaries(CountTerms(spec), parameters);
  return parameters;
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_COVARIATE_PARAMETERS_H_
