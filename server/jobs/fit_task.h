// The work of a fit job: it drives a FitDriver, records the progress, and makes the stored model.
#ifndef EMFOLD_SERVER_JOBS_FIT_TASK_H_
#define EMFOLD_SERVER_JOBS_FIT_TASK_H_

#include <memory>

#include "server/jobs/task.h"

namespace emfold {

// The task resumes from the job's checkpoint, if there is a usable one.
absl::StatusOr<std::unique_ptr<Task>> MakeFitTask(const Assignment& assignment);

// Bins the data under the model in `end`, and adds the histograms and the report's rows to `end`.
// It does nothing if there is no model, or the request has `no_histograms`.
absl::Status AddHistograms(const Backend& backend, const v1::Job& job,
                           const v1::SubmitFitRequest& request, Turn& turn, JobEnd& end);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_FIT_TASK_H_
