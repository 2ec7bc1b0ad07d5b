#include "server/fit/plan/weight_kind.h"

#include <algorithm>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

// A table of frequencies nearly always has a weight under this, and a survey's weights seldom do.
constexpr double kRareFrequency = 20;

}  // namespace

WeightKind ClassifyWeights(v1::FitOptions::WeightKind declared, const Profile& profile) {
  const bool is_declared = declared != v1::FitOptions::WEIGHT_KIND_UNSPECIFIED;
  if (is_declared ? declared == v1::FitOptions::WEIGHT_KIND_SAMPLING
                  : profile.has_fractional_weights) {
    const double unit_weight = profile.weight / profile.effective_observations;
    return {.unit_weight = unit_weight,
            .scale = 1 / unit_weight,
            .is_sampling = true,
            .is_declared = is_declared};
  }
  // Frequencies under 1 must not make every component look like a few rows.
  return {.is_in_doubt = !is_declared && profile.least_weight >= kRareFrequency,
          .unit_weight = std::min(1.0, profile.weight / static_cast<double>(profile.observations)),
          .is_declared = is_declared};
}

absl::Status AmbiguousWeightsError(const std::string& column, absl::string_view decision) {
  return BadInput("the weights in column ", Quoted(column), " are whole numbers of ",
                  kRareFrequency, " or more, which could be counts or a survey's weights, and ",
                  decision,
                  " depends on which; add --weight-kind frequency if each row stands for that many "
                  "rows that were observed, or --weight-kind sampling if it was observed once");
}

}  // namespace emfold
