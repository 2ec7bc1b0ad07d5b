#ifndef EMFOLD_SERVER_JOBS_FIT_TASK_H_
#define EMFOLD_SERVER_JOBS_FIT_TASK_H_

#include <memory>
#include <string>

#include "server/fit/fit_data.h"
#include "server/fit/plan.h"
#include "server/jobs/backend.h"

namespace emfold {

std::unique_ptr<Task> MakeFitTask(const Backend& backend, std::string job, FitData data,
                                  FitPlan plan, std::string model_name);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_FIT_TASK_H_
