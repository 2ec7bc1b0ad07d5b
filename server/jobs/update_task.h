#ifndef EMFOLD_SERVER_JOBS_UPDATE_TASK_H_
#define EMFOLD_SERVER_JOBS_UPDATE_TASK_H_

#include <memory>
#include <string>

#include "server/jobs/backend.h"

namespace emfold {

// `model` is what the request named when it was submitted.
std::unique_ptr<Task> MakeUpdateTask(const Backend& backend, std::string job,
                                     v1::SubmitUpdateRequest request,
                                     std::shared_ptr<const ResidentDataset> batch,
                                     StoredModel model);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_UPDATE_TASK_H_
