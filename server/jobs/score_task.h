// The work of a score job, which also covers decoding and imputing.
#ifndef EMFOLD_SERVER_JOBS_SCORE_TASK_H_
#define EMFOLD_SERVER_JOBS_SCORE_TASK_H_

#include <memory>

#include "server/jobs/task.h"

namespace emfold {

absl::StatusOr<std::unique_ptr<Task>> MakeScoreTask(const Assignment& assignment);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_SCORE_TASK_H_
