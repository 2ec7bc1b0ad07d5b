#include "worker/model/predictors/regression_node.h"

#include <utility>

#include "worker/model/node/predictors.h"
#include "worker/model/predictors/covariate_parameters.h"
#include "worker/model/predictors/row_regression.h"

namespace emfold {

std::vector<ParameterInfo> ParametersOfForm(const RegressionForm& form, const v1::ModelSpec& spec) {
  if (!HasCovariates(spec)) return form.parameters(spec);
  std::vector<ParameterInfo> parameters;
  if (HasPredictors(spec)) {
    std::vector<ParameterInfo> shared = form.density(spec)->shared_parameters();
    for (ParameterInfo& parameter : shared) parameter.takes_prior = false;
    parameters = ParametersWithPredictors(spec, {.domain = Domain::kReal}, shared);
  } else {
    parameters = form.parameters(spec);
    // A Newton step can tie any of them.
    for (ParameterInfo& parameter : parameters) parameter.ties_alone = true;
  }
  for (const Covariate& covariate : CovariatesOf(spec)) {
    const bool is_exposure = covariate.kind == Covariate::Kind::kExposure;
    if (!is_exposure && covariate.kind != Covariate::Kind::kTrials) continue;
    parameters.push_back({.name = is_exposure ? "exposure_mean" : "trials_mean",
                          .domain = Domain::kNonNegative,
                          .is_derived = true});
  }
  return parameters;
}

std::unique_ptr<Node> MakeNodeOfForm(const RegressionForm& form, NodeConfig& config) {
  const v1::ModelSpec& spec = config.spec();
  if (!HasCovariates(spec)) return form.make(config);
  std::unique_ptr<RowDensity> density = form.density(spec);
  std::unique_ptr<Node> plain = HasPredictors(spec) ? nullptr : form.make(config);
  if (density->spread_power() == 0)
    return std::make_unique<Regression>(spec, std::move(density), std::move(plain));
  return std::make_unique<ContinuousRegression>(spec, std::move(density), std::move(plain));
}

}  // namespace emfold
