// Each row's result under a distribution.
#ifndef EMFOLD_WORKER_MODEL_ROW_SCORES_H_
#define EMFOLD_WORKER_MODEL_ROW_SCORES_H_

#include <bitset>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/distribution.h"
#include "worker/model/evaluator.h"

namespace emfold {

// The rows of a block that hold a label which the model does not know.
std::bitset<kBlockRows> RowsWithUnseenLabels(const Block& block);

v1::ScoredRows ScoreRows(Evaluator& evaluator, const double* coefficients, Range rows);

// The same for rows that came in a message.
absl::StatusOr<v1::ScoredRows> ScoreTable(const Distribution& distribution, const v1::Table& table,
                                          const v1::ReadOptions& options);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ROW_SCORES_H_
