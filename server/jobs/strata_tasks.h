// The tasks of `fit --by`, and of a score with the model that it makes.
#ifndef EMFOLD_SERVER_JOBS_STRATA_TASKS_H_
#define EMFOLD_SERVER_JOBS_STRATA_TASKS_H_

#include <memory>

#include "server/jobs/task.h"

namespace emfold {

// It resumes from the job's checkpoint, which has the strata that are done.
absl::StatusOr<std::unique_ptr<Task>> MakeStrataFitTask(const Assignment& assignment);

absl::StatusOr<std::unique_ptr<Task>> MakeStrataScoreTask(const Assignment& assignment,
                                                          const StoredModel& model);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_STRATA_TASKS_H_
