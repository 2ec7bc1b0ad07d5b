// Accepts and cancels jobs, on the thread of the call.
#ifndef EMFOLD_SERVER_JOBS_LIFECYCLE_H_
#define EMFOLD_SERVER_JOBS_LIFECYCLE_H_

#include <string>

#include "server/jobs/backend.h"

namespace emfold {

absl::StatusOr<v1::Job> SubmitFit(const Backend& backend, const v1::SubmitFitRequest& request);
absl::StatusOr<v1::Job> SubmitUpdate(const Backend& backend,
                                     const v1::SubmitUpdateRequest& request);
absl::StatusOr<v1::Job> SubmitScore(const Backend& backend, const v1::SubmitScoreRequest& request);

// The job is cancelled on return. Its task stops at the end of the step under way.
absl::StatusOr<v1::Job> CancelJob(const Backend& backend, const std::string& job);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_LIFECYCLE_H_
