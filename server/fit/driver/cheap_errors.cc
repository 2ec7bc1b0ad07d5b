#include "server/fit/driver/cheap_errors.h"

#include <algorithm>

#include "server/fit/uncertainty/error_stage.h"

namespace emfold {
namespace {

constexpr int64_t kMaxCheapParameters = 200;
// Rows times parameters times passes. A core does about this much in a second.
constexpr double kCheapWork = 1e9;

}  // namespace

bool ShouldFindCheapErrors(const FitPlan& plan, const CheckedFit& fit, const SearchResult& result,
                           int64_t passes) {
  // Errors are honest only at a maximum, and the search has not been made to run closer to it.
  const bool is_at_maximum = result.stop_reason == v1::FitResult::STOP_REASON_CONVERGED &&
                             !result.em_run.collapse() && plan.options.batch_size == 0 &&
                             plan.options.tolerance <= SearchOptions().tolerance;
  if (!plan.standard_errors_if_cheap || !is_at_maximum || result.free_parameters == 0 ||
      result.free_parameters > kMaxCheapParameters || !CheckErrorsExist(plan, fit).ok())
    return false;
  // The information takes one pass for each parameter, or more if it is nearly singular.
  const int64_t own_passes = 2 * result.free_parameters;
  const double rows = static_cast<double>(fit.data.observations) *
                      std::max(fit.data.weight_of_rows / fit.data.weight, 1.0);
  return own_passes <= passes ||
         rows * static_cast<double>(result.free_parameters * own_passes) <= kCheapWork;
}

bool FailsOnlyErrors(const absl::Status& status) {
  return absl::IsResourceExhausted(status) || absl::IsInvalidArgument(status) ||
         absl::IsFailedPrecondition(status);
}

}  // namespace emfold
