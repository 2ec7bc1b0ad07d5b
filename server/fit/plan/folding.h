// Counts identical rows once. A *folded* dataset has each distinct row of another, with a column of
// how often it occurred. Every session and profile on it takes that column as its weights, so its
// sums are those of all the rows.
#ifndef EMFOLD_SERVER_FIT_PLAN_FOLDING_H_
#define EMFOLD_SERVER_FIT_PLAN_FOLDING_H_

#include "absl/status/statusor.h"
#include "server/cluster/resident_dataset.h"
#include "server/fit/plan/plan.h"

namespace emfold {

// On fewer rows, a pass is too short to matter.
inline constexpr int64_t kMinRowsToFold = 10'000;

// Folds the dataset on the columns that the plan reads. Returns null if that would not pay, or the
// rows have weights or are sequences. The decision depends only on the data and the plan.
absl::StatusOr<Resident> FoldRows(Cluster& cluster, const ResidentDataset& dataset,
                                  const FitPlan& plan);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_FOLDING_H_
