#include "worker/model/predictors/regression_node.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "worker/model/node/predictors.h"
#include "worker/model/predictors/covariate_parameters.h"
#include "worker/model/predictors/row_regression.h"

namespace emfold {
namespace {

// A censored gamma or beta without predictors. Scaling both its parameters keeps its mean.
class ScaledPairRegression final : public ContinuousRegression {
 public:
  using ContinuousRegression::ContinuousRegression;

  bool RaiseSpread(std::span<const double> least, double* parameters) const override {
    const double shortfall = least[0] / Spread(parameters)[0];
    if (shortfall <= 1) return false;
    for (double& value : std::span(parameters, 2)) value /= shortfall;
    return true;
  }
};

// An exponential's standard deviation is its mean, so it collapses onto zeros through its rate or
// its intercept. Its spread and its floor are those of the plain family.
class ExponentialRegression final : public ContinuousRegression {
 public:
  using ContinuousRegression::ContinuousRegression;

  bool Update(const UpdateGroup& group) const override {
    bool floored = ContinuousRegression::Update(group);
    group.ForEachFree(0, [&](Members sharing) {
      const ColumnSummary& column = sharing[0].data_profile->columns[0];
      const double least = kVarianceFloor * kVarianceFloor * column.Scale();
      if (!RaiseSpread({&least, 1}, sharing[0].parameters)) return;
      SetAll(sharing, 0, sharing[0].parameters[0]);
      floored = floored || !column.is_constant;
    });
    return floored;
  }

  std::vector<double> Spread(const double* parameters) const override {
    return {std::pow(TypicalMean(parameters), 2)};
  }
  bool RaiseSpread(std::span<const double> least, double* parameters) const override {
    const double rise = (std::log(least[0]) / 2) - Typical(parameters)[0];
    if (rise <= 0) return false;
    *parameters = has_predictors() ? *parameters + rise : 1 / std::sqrt(least[0]);
    return true;
  }
  double SpreadPerVariance(const double* /*parameters*/) const override {
    return 2 * std::numbers::pi;
  }
};

}  // namespace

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
  const auto spreads =
      std::ranges::count(form.parameters(spec), ParameterRole::kSpread, &ParameterInfo::role);
  if (spreads == 0) return std::make_unique<Regression>(spec, std::move(density), std::move(plain));
  if (density->coordinates() == 1)
    return std::make_unique<ExponentialRegression>(spec, std::move(density), std::move(plain));
  if (spreads == 2 && !HasPredictors(spec))
    return std::make_unique<ScaledPairRegression>(spec, std::move(density), std::move(plain));
  return std::make_unique<ContinuousRegression>(spec, std::move(density), std::move(plain));
}

}  // namespace emfold
