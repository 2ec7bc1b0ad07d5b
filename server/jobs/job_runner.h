#ifndef EMFOLD_SERVER_JOBS_JOB_RUNNER_H_
#define EMFOLD_SERVER_JOBS_JOB_RUNNER_H_

#include <atomic>
#include <string>

#include "server/jobs/backend.h"

namespace emfold {

// A Scheduler::Runner: takes a job from its order or its checkpoint to its end.
bool RunJob(const Backend& backend, const std::string& job, Share& share,
            const std::atomic<bool>& draining);

// Ends a job with this error. One that has finished is returned unchanged.
absl::StatusOr<v1::Job> FailJob(JobCatalog& jobs, const std::string& job, const absl::Status& why);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_JOB_RUNNER_H_
