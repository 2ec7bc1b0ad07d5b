#include "worker/model/factors/factor_spec.h"

#include <string>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/family_parts/ellipsoid_block.h"
#include "worker/model/math/thin_matrix.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting.h"
#include "worker/model/predictors/covariate_parameters.h"
#include "worker/model/predictors/normal_regression.h"

namespace emfold {
namespace {

// The noise follows the loadings among the parameters.
std::vector<LinearEquation> EquationsWithoutPredictors(const v1::ModelSpec& spec,
                                                       const double* mean, const double* values) {
  const ThinMatrix loadings(spec.columns_size(), FactorsOf(spec), values);
  const double* noise = values + loadings.values().size();
  SquareMatrix covariance(loadings.rows());
  for (int i = 0; i < loadings.rows(); ++i) {
    for (int j = 0; j < loadings.rows(); ++j) covariance[i][j] = loadings.Dot(i, loadings[j]);
    covariance[i][i] += noise[i];
  }
  return EquationsOfNormal(mean, covariance);
}

}  // namespace

int FactorsOf(const v1::ModelSpec& spec) {
  const std::string* text = FindOption(spec, kFactorsSetting);
  return text == nullptr ? 0 : CountOf(text->substr(0, text->find("..")));
}

int MaxFactors(int columns) {
  int factors = columns;
  while (factors > 0 && int64_t{columns - factors} * (columns - factors) < columns + factors)
    --factors;
  return factors;
}

absl::Status CheckFactors(const v1::ModelSpec& spec) {
  if (FactorsOf(spec) == 0) return absl::OkStatus();
  if (SettingOrDefault(spec, kFormSetting) != FindSetting(kFormSetting)->default_value) {
    return BadInput(
        "form= and factors= each shape the covariance, so give only one; to share parts of a "
        "factor analyser, use tie=[loadings] or tie=[noise]");
  }
  const int most = MaxFactors(spec.columns_size());
  if (FactorsOf(spec) <= most) return absl::OkStatus();
  return BadInput(Counted(spec.columns_size(), "column"), " cannot identify ",
                  Counted(FactorsOf(spec), "factor"),
                  ", which would have more parameters than a full covariance; ",
                  most > 0 ? absl::StrCat("use at most factors=", most, ", or ") : "",
                  "leave factors= out");
}

std::vector<ParameterInfo> FactorParameters(const v1::ModelSpec& spec) {
  const int columns = spec.columns_size();
  const ParameterInfo mean = {.name = "mean",
                              .shape = {columns},
                              .role = ParameterRole::kLocation,
                              .domain = Domain::kReal};
  const ParameterInfo loadings = {.name = "loadings",
                                  .shape = {columns, FactorsOf(spec)},
                                  .role = ParameterRole::kScale,
                                  .domain = Domain::kLoadings};
  const ParameterInfo noise = {.name = "noise",
                               .shape = {columns},
                               .role = ParameterRole::kSpread,
                               .domain = Domain::kPositive};
  std::vector<ParameterInfo> parameters =
      HasPredictors(spec) ? ParametersWithPredictors(spec, mean, {loadings, noise})
                          : std::vector{mean, loadings, noise};
  // Means that were shared under different covariances could not be solved for column by column.
  for (ParameterInfo& info : parameters) {
    if (info.role == ParameterRole::kLocation || info.role == ParameterRole::kSlopes)
      info.ties_alone = info.takes_prior = false;
  }
  return parameters;
}

std::vector<LinearEquation> FactorEquations(const v1::ModelSpec& spec, const double* parameters) {
  return NormalRegressionEquations(spec, parameters, EquationsWithoutPredictors);
}

}  // namespace emfold
