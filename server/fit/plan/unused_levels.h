// Finds the levels of factors that no fitted row has. Their rows may lack the response or another
// predictor, or serve only as lags. CheckData drops those levels, so that they cost no parameters,
// are never the reference, and count as unseen when the model is used.
#ifndef EMFOLD_SERVER_FIT_PLAN_UNUSED_LEVELS_H_
#define EMFOLD_SERVER_FIT_PLAN_UNUSED_LEVELS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "server/fit/plan/data_checks.h"

namespace emfold {

// The fit's spec without those levels, or nothing if it has none. It makes a pass only if the model
// has a factor that may miss some rows.
absl::StatusOr<std::optional<v1::ModelSpec>> WithoutUnusedLevels(Cluster& cluster,
                                                                 const ResidentDataset& dataset,
                                                                 const FitPlan& plan,
                                                                 const CheckedFit& fit);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_UNUSED_LEVELS_H_
