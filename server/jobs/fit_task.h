#ifndef EMFOLD_SERVER_JOBS_FIT_TASK_H_
#define EMFOLD_SERVER_JOBS_FIT_TASK_H_

#include <memory>

#include "server/jobs/task.h"

namespace emfold {

// It carries on from the job's checkpoint, if there is one.
absl::StatusOr<std::unique_ptr<Task>> MakeFitTask(const Assignment& assignment);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_FIT_TASK_H_
