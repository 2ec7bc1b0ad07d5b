// The Regression node gives any RowDensity predictors, an exposure, trials that differ by row, or
// censoring. It is a generalised linear model whose other parameters are fitted too:
//
//   eta_i = intercept + coefficients . x_i + log(exposure_i)
//
// Its M-step is one Newton step (newton_step.h). A family file describes itself in a
// RegressionForm, and names the two templates below in its Family:
//
//   constexpr RegressionForm kForm = {.parameters = Parameters, .make = Make<Gamma>,
//                                     .density = MakeGammaDensity};
//   ... .parameters = RegressionParameters<kForm>, .make = MakeRegression<kForm>, ...
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_REGRESSION_NODE_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_REGRESSION_NODE_H_

#include <memory>
#include <vector>

#include "worker/model/node/family.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

struct RegressionForm {
  // The family without covariates. The Regression node takes its Penalty from the plain node.
  std::vector<ParameterInfo> (*parameters)(const v1::ModelSpec& spec);
  std::unique_ptr<Node> (*make)(NodeConfig& config);
  // With any truncation or censoring that the spec asks for.
  std::unique_ptr<RowDensity> (*density)(const v1::ModelSpec& spec);
};

// For a spec without covariates, these give the plain family's parameters and node.
std::vector<ParameterInfo> ParametersOfForm(const RegressionForm& form, const v1::ModelSpec& spec);
std::unique_ptr<Node> MakeNodeOfForm(const RegressionForm& form, NodeConfig& config);

template <const RegressionForm& kForm>
std::vector<ParameterInfo> RegressionParameters(const v1::ModelSpec& spec) {
  return ParametersOfForm(kForm, spec);
}

template <const RegressionForm& kForm>
std::unique_ptr<Node> MakeRegression(NodeConfig& config) {
  return MakeNodeOfForm(kForm, config);
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_REGRESSION_NODE_H_
