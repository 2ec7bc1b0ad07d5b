#include "server/fit/climb.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace emfold {

void Climb::Record(double new_log_likelihood, const Model& model, double total_weight,
                   const SearchOptions& options) {
  log_likelihood = new_log_likelihood;
  const double before =
      std::exchange(objective, log_likelihood - model.Penalty(estimate.parameters));
  gain = iterations == 0 ? 0 : (objective - before) / total_weight;
  // A ridge leads to a fixed point that is no maximum, so the way there may be down. A bound is
  // found afresh in every pass, so a loss means that the gains have sunk below its noise.
  const double progress = model.HasRidge() && !model.ScoresABound() ? std::abs(gain) : gain;
  if (iterations > 0 && options.tolerance > 0 && progress < options.tolerance) {
    const double rounding = 1e-9 * std::max(1.0, std::abs(objective) / total_weight);
    stop_reason = progress < -std::max(rounding, options.tolerance) && !model.ScoresABound()
                      ? v1::FitResult::STOP_REASON_OBJECTIVE_FELL
                      : v1::FitResult::STOP_REASON_CONVERGED;
  } else if (iterations >= options.max_iterations) {
    stop_reason = v1::FitResult::STOP_REASON_MAX_ITERATIONS;
  }
}

}  // namespace emfold
