#ifndef EMFOLD_SERVER_JOBS_SCORE_TASK_H_
#define EMFOLD_SERVER_JOBS_SCORE_TASK_H_

#include <memory>

#include "server/jobs/task.h"
#include "worker/model/results/result_lines.h"

namespace emfold {

// Refuses all that can be refused without a pass over the rows.
absl::StatusOr<ResultFormat> PlanScore(const v1::SubmitScoreRequest& request, const Schema& schema,
                                       const Model& model);

absl::StatusOr<std::unique_ptr<Task>> MakeScoreTask(const Assignment& assignment);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_SCORE_TASK_H_
