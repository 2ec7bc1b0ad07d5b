// The pass that summarises columns before a fit: their weights, moments, labels in use, and samples
// for quantiles. CheckData and ChooseSpec run it.
#ifndef EMFOLD_SERVER_FIT_PLAN_PROFILE_H_
#define EMFOLD_SERVER_FIT_PLAN_PROFILE_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "server/cluster/cluster.h"
#include "server/cluster/resident_dataset.h"
#include "server/fit/plan/plan.h"
#include "worker/passes/profile_pass.h"

namespace emfold {

// Each sampled column adds 3 KB to the result of every chunk.
inline constexpr int kMaxSampledColumns = 2000;

using ColumnProfiles = std::map<ColumnUse, Profile::Column>;

// Keeps profiles, so that plans which read the same columns in the same ways share one pass.
struct ProfileCache {
  struct Entry {
    // How far the distinct rows were counted.
    int distinct_rows = 0;
    Profile profile;
  };
  // By the rest of the command, which names the dataset.
  std::map<std::string, Entry> entries;
};

// Fills `columns` with an entry for each of the plan's uses, and returns the totals of the dataset.
// About `sampled` of the numeric columns get a sample. Distinct rows are counted up to
// `distinct_rows`.
absl::StatusOr<Profile> RunProfile(Cluster& cluster, const ResidentDataset& dataset,
                                   const FitPlan& plan, int distinct_rows, int sampled,
                                   ColumnProfiles& columns, ProfileCache* cache = nullptr);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_PROFILE_H_
