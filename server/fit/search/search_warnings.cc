#include "server/fit/search/search_warnings.h"

#include "absl/strings/str_format.h"
#include "server/fit/search/outliers.h"
#include "worker/model/language/summary.h"

namespace emfold {
namespace {

// In nats: a collapsed start that scores this much more than the result is worth a warning.
constexpr double kLeadOfCollapsedStart = 10;

}  // namespace

std::vector<std::string> WarnOfThinComponents(const CheckedFit& fit, const Point& point,
                                              const BestOptima& optima) {
  std::vector<std::string> warnings;
  for (const int floored : point.estimate.floored) {
    const Unit& unit = fit.model->units()[floored];
    const double rows = unit.Weight(point.statistics);
    if (rows < kRowsOfOutliers * fit.data.unit_weight) continue;
    warnings.push_back(
        absl::StrFormat("a component of %s holds %.0f rows that barely vary, as at a cap or a code "
                        "for \"missing\", "
                        "so its variance is a floor and not an estimate",
                        Summarise(*unit.spec), rows));
    if (!fit.weights.is_declared &&
        fit.data.weight > 2 * fit.data.unit_weight * static_cast<double>(fit.data.observations))
      warnings.back() += "; if the weights are a survey's, add --weight-kind sampling";
    break;
  }
  if (const auto& best_collapsed = optima.best_collapsed();
      best_collapsed && best_collapsed->objective >
                            point.objective + (kLeadOfCollapsedStart * fit.data.unit_weight)) {
    warnings.push_back(
        absl::StrFormat("a start whose log-likelihood was higher by %.1f was set aside, because %s",
                        best_collapsed->objective - point.objective, best_collapsed->reason));
  }
  return warnings;
}

}  // namespace emfold
