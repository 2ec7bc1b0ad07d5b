#include "server/fit/uncertainty/error_stage.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/fit/plan/weight_kind.h"
#include "server/fit/uncertainty/bootstrap_stage.h"
#include "server/fit/uncertainty/information_stage.h"
#include "worker/model/results/goodness_of_fit.h"
#include "worker/model/uncertainty/parameter_errors.h"

namespace emfold {
namespace {

// The information is a dense matrix, and its eigenvectors take time as the cube of this.
constexpr int64_t kMaxParametersOfInformation = 1000;
// With fewer independent observations, the sandwich is far too small.
constexpr int kLeastObservationsOfSandwich = 20;
// A log-likelihood this far under its maximum is within 0.05 standard errors of it.
constexpr double kGainLeft = 1e-3;

v1::Uncertainty::Method MethodOf(const FitPlan& plan, const CheckedFit& fit) {
  const v1::Uncertainty::Method asked =
      plan.options.standard_errors.value_or(v1::Uncertainty::METHOD_UNSPECIFIED);
  if (asked != v1::Uncertainty::METHOD_UNSPECIFIED) return asked;
  return fit.weights.is_sampling ? v1::Uncertainty::METHOD_ROBUST
                                 : v1::Uncertainty::METHOD_OBSERVED;
}

absl::Status CheckSandwich(const CheckedFit& fit) {
  const auto observed = static_cast<double>(fit.data.observations);
  const double copies = fit.weights.is_sampling ? observed : std::max(observed, fit.data.weight);
  if (copies >= kLeastObservationsOfSandwich) return absl::OkStatus();
  const bool are_sequences = fit.data.weight_of_rows > fit.data.weight;
  return BadInput("robust standard errors need at least ", kLeastObservationsOfSandwich,
                  " independent observations, but the data has ",
                  Counted(fit.data.observations, are_sequences ? "sequence" : "observation"),
                  "; use --standard-errors observed");
}

}  // namespace

absl::Status CheckErrorsExist(const FitPlan& plan, const CheckedFit& fit) {
  if (fit.weights.is_in_doubt)
    return AmbiguousWeightsError(plan.columns.weights, "the size of the standard errors");
  const Model& model = *fit.model;
  if (model.ScoresABound()) {
    return BadInput(
        "lda maximises a bound on the log-likelihood, whose curvature gives no honest standard "
        "errors; leave out --standard-errors");
  }
  const v1::Uncertainty::Method method = MethodOf(plan, fit);
  if (method == v1::Uncertainty::METHOD_BOOTSTRAP) return absl::OkStatus();
  if (model.HasRidge()) {
    return BadInput(
        "ridge= moves the estimates off the maximum of the likelihood, where the information gives "
        "no honest standard errors; use a prior in its place, or --standard-errors bootstrap");
  }
  if (const int64_t count = model.CountFreeParameters(); count > kMaxParametersOfInformation) {
    return BadInput("the model has ", count, " free parameters, and the limit for observed or ",
                    "robust standard errors is ", kMaxParametersOfInformation,
                    "; use a smaller model, or --standard-errors bootstrap");
  }
  return method == v1::Uncertainty::METHOD_ROBUST ? CheckSandwich(fit) : absl::OkStatus();
}

double ToleranceForErrors(const FitPlan& plan, const CheckedFit& fit) {
  if (MethodOf(plan, fit) == v1::Uncertainty::METHOD_BOOTSTRAP) return plan.options.tolerance;
  // Rounding hides any smaller gain for each row.
  constexpr double kLeastTolerance = 1e-13;
  const double rows = std::max(fit.data.weight_of_rows, fit.data.weight) * fit.weights.scale;
  return std::min({plan.options.tolerance, SearchOptions().tolerance,
                   std::max(kGainLeft / rows, kLeastTolerance)});
}

void WithholdErrorsOfTooManyClasses(const FitPlan& plan, const Distribution& fitted,
                                    ErrorStage::Outcome& outcome) {
  const Model& model = *fitted.model();
  // Known labels, predictors and priors can each identify what the table does not.
  const auto adds_information = [](const Unit& unit) {
    return unit.Find(ParameterRole::kSlopes) != nullptr || !unit.prior.weights.empty();
  };
  if (!outcome.uncertainty || plan.label_use ||
      std::ranges::any_of(model.units(), adds_information))
    return;
  const std::optional<GoodnessOfFit> table = GoodnessOfFit::Of(fitted, /*observations=*/0);
  const int64_t df = table ? table->df().value_or(0) : 0;
  if (df >= 0) return;
  const v1::Uncertainty none = DescribeErrors(model, ParameterErrors::None(model));
  *outcome.uncertainty->mutable_standard_errors() = none.standard_errors();
  *outcome.uncertainty->mutable_lower() = none.lower();
  *outcome.uncertainty->mutable_upper() = none.upper();
  const int64_t parameters = model.CountFreeParameters();
  outcome.warnings = {absl::StrCat(
      "the data does not identify the weights of mixture or the probabilities of its items, so "
      "they have no standard errors: the model has ",
      parameters, " free parameters, and the patterns of answers determine at most ",
      parameters + df, "; use fewer components or more items, or fix or tie some values")};
}

absl::StatusOr<std::unique_ptr<ErrorStage>> BeginErrorStage(Cluster& cluster,
                                                            const ChosenFit& chosen) {
  const v1::Uncertainty::Method method = MethodOf(chosen.plan, chosen.search.fit());
  if (method == v1::Uncertainty::METHOD_BOOTSTRAP) return BeginBootstrapStage(cluster, chosen);
  return BeginInformationStage(cluster, chosen, method);
}

}  // namespace emfold
