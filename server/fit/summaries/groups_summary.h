#ifndef EMFOLD_SERVER_FIT_SUMMARIES_GROUPS_SUMMARY_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_GROUPS_SUMMARY_H_

#include <span>

#include "emfold/v1/job.pb.h"
#include "emfold/v1/summary.pb.h"

namespace emfold {

inline constexpr int kGroupsInSummary = 20;

// The brief view of a model that was fitted by groups. `first` are the first of its `count` groups,
// and `job` may be empty.
v1::Summary SummariseGroups(const v1::Model& model, const v1::Job& job,
                            std::span<const v1::GroupFit> first, int64_t count);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_GROUPS_SUMMARY_H_
