// The Passes that evaluate a model on the rows, the E-step among them. A Worker makes one for each
// part of a round.
#ifndef EMFOLD_WORKER_PASSES_MODEL_PASSES_H_
#define EMFOLD_WORKER_PASSES_MODEL_PASSES_H_

#include <cstdint>
#include <memory>
#include <span>

#include "worker/passes/open_model.h"
#include "worker/passes/pass.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// Makes the pass that `part` asks for, which must outlive it. The results are:
// - assign: each start's statistics or, during a search for seeds, its samples of rows.
// - expect (the E-step): for each set of parameters, the statistics and then the log-likelihood.
// - score: for each set of parameters, the ScoreTotal values.
// - score_products: the lower triangle of a matrix, row by row.
// - bin: as LayOutBins says.
// - count_patterns: as PatternCounts reads it.
// - least_likely: as ReadUnlikelyRows reads it.
// - survey_components: as ComponentSurvey reads it.
// - assign_by_neighbour: each start's statistics. Only this pass needs `neighbour`.
// Statistics still need Model::Deinterleave.
std::unique_ptr<Pass> MakePass(OpenModel& open, const Command::Round::Part& part,
                               OpenModel* neighbour = nullptr);

// Positions in the result of a scoring pass. kImpossibleRows and kUnseenRows count observations,
// the former only those of positive weight.
enum ScoreTotal : uint8_t {
  kLogLikelihood,
  // The part of the log-likelihood that comes from labels which the model has not seen.
  kLogLikelihoodOfUnseen,
  kScoredWeight,
  kScoredRows,
  kEntropy,
  kImpossibleRows,
  kImpossibleOfAnyWeight,
  kUnseenRows,
  kLeftOutWeight,
  kScoreTotals
};

template <typename T>
std::span<const T> AsSpan(const google::protobuf::RepeatedField<T>& values) {
  return {values.data(), static_cast<size_t>(values.size())};
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_MODEL_PASSES_H_
