#include "server/fit/climb.h"

#include <algorithm>
#include <cmath>

namespace emfold {

void Climb::Record(double new_log_likelihood, double total_weight, const SearchOptions& options) {
  gain = iterations == 0 ? 0 : (new_log_likelihood - log_likelihood) / total_weight;
  log_likelihood = new_log_likelihood;
  if (iterations > 0 && options.tolerance > 0 && gain < options.tolerance) {
    const double rounding = 1e-9 * std::max(1.0, std::abs(log_likelihood) / total_weight);
    stop_reason = gain < -std::max(rounding, options.tolerance)
                      ? v1::FitResult::STOP_REASON_OBJECTIVE_FELL
                      : v1::FitResult::STOP_REASON_CONVERGED;
  } else if (iterations >= options.max_iterations) {
    stop_reason = v1::FitResult::STOP_REASON_MAX_ITERATIONS;
  }
}

}  // namespace emfold
