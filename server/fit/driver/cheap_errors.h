// Decides whether a fit finds standard errors that nobody asked for, which it does for a report.
// Such errors never change the estimates, and never make the fit fail.
#ifndef EMFOLD_SERVER_FIT_DRIVER_CHEAP_ERRORS_H_
#define EMFOLD_SERVER_FIT_DRIVER_CHEAP_ERRORS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/plan/plan.h"
#include "server/fit/search/search.h"

namespace emfold {

// Whether the plan wants errors if they are cheap, honest ones exist, and they take about a second
// or no more than the `passes` of the fit itself. It reads no clock, so any cluster decides alike.
bool ShouldFindCheapErrors(const FitPlan& plan, const CheckedFit& fit, const SearchResult& result,
                           int64_t passes);

// Whether a failure is that of the errors alone, and not a cancellation or a lost rank.
bool FailsOnlyErrors(const absl::Status& status);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_DRIVER_CHEAP_ERRORS_H_
