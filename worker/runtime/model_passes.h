// The passes that take the rows through a model. Each command must outlive its pass.
#ifndef EMFOLD_WORKER_RUNTIME_MODEL_PASSES_H_
#define EMFOLD_WORKER_RUNTIME_MODEL_PASSES_H_

#include <cstdint>
#include <memory>
#include <span>

#include "worker/runtime/commands.pb.h"
#include "worker/runtime/open_model.h"
#include "worker/runtime/pass.h"

namespace emfold {

// The E-step. For each set of parameters: the log-likelihood, then the statistics.
std::unique_ptr<Pass> MakeExpectationPass(OpenModel& open, const Command::Parameters& command);

// For each start: its statistics or, during a search, its candidates for the next seeds.
std::unique_ptr<Pass> MakeAssignmentPass(OpenModel& open, const Command::Assign& command);

// The result of a scoring pass. The last two count observations, and impossible ones only if they
// have weight.
enum ScoreTotal : uint8_t {
  kLogLikelihood,
  kScoredWeight,
  kScoredRows,
  kImpossibleRows,
  kUnseenRows,
  kScoreTotals
};

std::unique_ptr<Pass> MakeScoringPass(OpenModel& open, const Command::Parameters& command);

inline std::span<const double> AsSpan(const google::protobuf::RepeatedField<double>& values) {
  return {values.data(), static_cast<size_t>(values.size())};
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_MODEL_PASSES_H_
