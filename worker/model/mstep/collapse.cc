#include "worker/model/mstep/collapse.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "worker/model/compiled/component.h"
#include "worker/model/language/summary.h"

namespace emfold {
namespace {

// A component is empty if its weight is under this share of the lightest row's.
constexpr double kEmptyShare = 1e-3;

// In nats for each weighted row.
constexpr double kNegligibleGain = 1e-6;

}  // namespace

std::optional<std::string> FindEmptyComponent(const Model& model,
                                              std::span<const double> parameters,
                                              std::span<const double> statistics,
                                              double least_weight) {
  for (const Unit& unit : model.units()) {
    // A unit that no row reaches lies inside a component that is itself empty, or switched off.
    // The noise may well be empty.
    for (int k = 0; k < unit.node->real_components() && unit.Weight(statistics) > 0; ++k) {
      const Component component = {.parent = &unit, .index = k};
      if (component.Weight(statistics) < kEmptyShare * least_weight &&
          !component.IsSwitchedOff(parameters) && !IsFixed(model, component))
        return absl::StrCat("a component of ", Summarise(*unit.spec), " has lost all its weight");
    }
  }
  return std::nullopt;
}

bool MatchesOneComponent(double log_likelihood, double pooled_log_likelihood,
                         const DataSummary& data) {
  return std::abs(log_likelihood - pooled_log_likelihood) < kNegligibleGain * data.weight_of_rows;
}

}  // namespace emfold
