// Estimates of the bytes that one thread needs to take a shard through a model. Some of them grow
// with the longest sequence or with the missing cells, so these functions read the rows. Each rank
// reports them when it opens a model, and rank 0 makes its memory claims from the reports.
#ifndef EMFOLD_WORKER_MODEL_ESTEP_WORKING_MEMORY_H_
#define EMFOLD_WORKER_MODEL_ESTEP_WORKING_MEMORY_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/estep/bound_model.h"

namespace emfold {

// How many paths LagParticles follows at once.
inline constexpr int kParticles = 200;

// One Evaluator, in any pass.
int64_t BytesToEvaluate(const BoundModel& bound);

// What UnseenLabels adds to that.
int64_t BytesToWeighUnseenLabels(const BoundModel& bound);

// The most futures that a forecast simulates for one sequence.
inline constexpr int64_t kMaxForecastPaths = 20'000;

// A RowScorer with all that it holds, and then one batch of its lines.
int64_t BytesToScoreRows(const BoundModel& bound, const v1::ScoreOptions& options,
                         absl::string_view future_csv = {});
int64_t BytesOfLines(const BoundModel& bound, const v1::ScoreOptions& options, int64_t batch_bytes);

// An upper bound on the statistics that are not zero, summed over the shard's chunks. It sizes the
// sparse sums of a model with a large vocabulary.
int64_t CountNonzeroStatistics(const BoundModel& bound);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ESTEP_WORKING_MEMORY_H_
