#include "server/fit/uncertainty/error_stage.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/fit/plan/weight_kind.h"
#include "server/fit/uncertainty/bootstrap_stage.h"
#include "server/fit/uncertainty/identification_check.h"
#include "server/fit/uncertainty/information_stage.h"
#include "worker/model/uncertainty/identification.h"
#include "worker/model/uncertainty/parameter_names.h"

namespace emfold {
namespace {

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

std::string WarnOfUnidentified(std::span<const std::string> names) {
  constexpr size_t kMaxNames = 12;
  return absl::StrCat(
      "the data does not identify these parameters, so they have no standard errors: ",
      absl::StrJoin(names.first(std::min(names.size(), kMaxNames)), ", "),
      names.size() > kMaxNames ? absl::StrCat(" and ", names.size() - kMaxNames, " more") : "",
      "; use fewer components or predictors, or fix or tie some values");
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

std::optional<v1::Uncertainty> DescribeOutcome(const Model& model, double level,
                                               ErrorStage::Outcome outcome, v1::FitResult& result) {
  std::vector<bool> is_unidentified(model.sizes().parameters);
  for (const int64_t position : outcome.unidentified) is_unidentified[position] = true;
  if (!outcome.unidentified.empty())
    result.add_warnings(WarnOfUnidentified(NameParameters(model, is_unidentified)));
  for (const std::string& warning : outcome.warnings) result.add_warnings(warning);
  if (!outcome.errors) return std::nullopt;
  ParameterErrors& errors = *outcome.errors;
  for (const int64_t i : outcome.unidentified)
    errors.standard_errors[i] = errors.lower[i] = errors.upper[i] = std::nan("");
  v1::Uncertainty uncertainty = DescribeErrors(model, errors);
  uncertainty.set_method(outcome.method);
  uncertainty.set_level(level);
  if (outcome.replicates > 0) uncertainty.set_replicates(outcome.replicates);
  return uncertainty;
}

absl::StatusOr<std::unique_ptr<ErrorStage>> BeginErrorStage(Cluster& cluster,
                                                            const ChosenFit& chosen) {
  const v1::Uncertainty::Method method = MethodOf(chosen.plan, chosen.search.fit());
  const bool is_bootstrap = method == v1::Uncertainty::METHOD_BOOTSTRAP;
  EMFOLD_ASSIGN_OR_RETURN(std::unique_ptr<ErrorStage> stage,
                          is_bootstrap ? BeginBootstrapStage(cluster, chosen)
                                       : BeginInformationStage(cluster, chosen, method));
  // Away from the edges, the information itself shows what is not identified.
  const Distribution& fitted = *chosen.result.distribution;
  if (!is_bootstrap && !HasProbabilityNearEdge(*fitted.model(), fitted.parameters())) return stage;
  return WithIdentificationCheck(cluster, chosen, std::move(stage));
}

}  // namespace emfold
