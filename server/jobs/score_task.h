#ifndef EMFOLD_SERVER_JOBS_SCORE_TASK_H_
#define EMFOLD_SERVER_JOBS_SCORE_TASK_H_

#include <memory>
#include <optional>
#include <string>

#include "server/jobs/backend.h"

namespace emfold {

struct ScorePlan {
  std::shared_ptr<const ResidentDataset> dataset;
  std::shared_ptr<const Distribution> distribution;
  std::string weights;
  // Absent unless each row's result is wanted.
  std::optional<ResultFormat> format;
  v1::ScoreOptions options;
};

std::unique_ptr<Task> MakeScoreTask(const Backend& backend, const std::string& job, ScorePlan plan);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_SCORE_TASK_H_
