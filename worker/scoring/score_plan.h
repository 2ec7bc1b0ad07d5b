// The checks that come before any scoring. The service makes them when a score job is submitted and
// when it starts, and a LocalScorer makes them when it opens its rows.
#ifndef EMFOLD_WORKER_SCORING_SCORE_PLAN_H_
#define EMFOLD_WORKER_SCORING_SCORE_PLAN_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/job.pb.h"
#include "worker/model/results/result_lines.h"

namespace emfold {

// Refuses every mistake that shows without a pass over the rows, and returns the format of the
// results.
absl::StatusOr<ResultFormat> PlanScore(const v1::SubmitScoreRequest& request, const Schema& schema,
                                       const Model& model, absl::string_view future_csv = {});

}  // namespace emfold

#endif  // EMFOLD_WORKER_SCORING_SCORE_PLAN_H_
