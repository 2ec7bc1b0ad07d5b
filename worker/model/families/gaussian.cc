#include "worker/model/families/gaussian.h"

#include "worker/model/densities/location_scale.h"
#include "worker/model/family_parts/independent_gaussians.h"
#include "worker/model/predictors/normal_regression.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

std::vector<ParameterInfo> PlainParameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "mean",
           .role = ParameterRole::kLocation,
           .domain = Domain::kReal,
           .takes_prior = true},
          {.name = "variance",
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .takes_prior = true}};
}

std::unique_ptr<Node> MakePlain(NodeConfig& /*config*/) {
  return std::make_unique<IndependentGaussians>(1, /*spherical=*/false);
}

constexpr RegressionForm kForm = {
    .parameters = PlainParameters, .make = MakePlain, .density = GaussianDensity};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  return IsNormalRegression(spec) ? NormalRegressionParameters(spec, PlainParameters(spec))
                                  : ParametersOfForm(kForm, spec);
}

std::unique_ptr<Node> MakeNode(NodeConfig& config) {
  const v1::ModelSpec& spec = config.spec();
  return IsNormalRegression(spec) ? MakeNormalRegression(spec, PlainParameters(spec))
                                  : MakeNodeOfForm(kForm, config);
}

std::vector<LinearEquation> EquationsWithoutPredictors(const v1::ModelSpec& /*spec*/,
                                                       const double* mean, const double* variance) {
  return {{.column = 0, .mean = *mean, .variance = *variance}};
}

std::vector<LinearEquation> Equations(const v1::ModelSpec& spec, const double* parameters) {
  return NormalRegressionEquations(spec, parameters, EquationsWithoutPredictors);
}

}  // namespace

Family GaussianFamily() {
  return {.name = "gaussian",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = MakeNode,
          .settings = {kRidgeSetting, kGivenSetting, kLagsSetting, kCensoredSetting},
          .equations = Equations,
          .support = "a number whose squared distance from the mean is finite"};
}

}  // namespace emfold
