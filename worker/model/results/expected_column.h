// The cells of `score --expected COL`: the column's mean, or likeliest label, given the rest of the
// observation. RowScorer has one for each such column. It hides the column from the model, and
// imputes it.
//
// Under an hmm only one step's cell is hidden at a time, which StepsWithoutCell sees to.
#ifndef EMFOLD_WORKER_MODEL_RESULTS_EXPECTED_COLUMN_H_
#define EMFOLD_WORKER_MODEL_RESULTS_EXPECTED_COLUMN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/estep/evaluator.h"
#include "worker/model/results/imputation.h"

namespace emfold {

// Checks that the model can expect the column, and returns the result's column with no cells.
absl::StatusOr<v1::TableColumn> PlanExpectedColumn(const Model& model, const Schema& schema,
                                                   const std::string& column,
                                                   const v1::ScoreOptions& options);

class ExpectedColumn {
 public:
  // The column must have passed PlanExpectedColumn. The arrays must outlive it.
  ExpectedColumn(const BoundModel& bound, const std::string& column, bool is_filtered,
                 const double* parameters, const double* coefficients);
  ExpectedColumn(const ExpectedColumn&) = delete;
  ExpectedColumn& operator=(const ExpectedColumn&) = delete;
  ~ExpectedColumn() = default;

  // Works out the cells of a block's observations, or of their steps.
  void Compute(Range observations);
  // The cell of an observation or a step, by its position in the shard. Empty if there is none.
  const std::string& At(int64_t position) const { return texts_[position - first_]; }

 private:
  // The inputs, with the column missing in those that read it at a lag, or else in the others.
  std::vector<BoundInput> Hide(bool lags);
  void ComputeSteps();

  const BoundModel& bound_;
  int column_;
  bool is_filtered_;
  const double* parameters_;
  const double* coefficients_;
  std::vector<double> missing_numbers_;
  std::vector<uint32_t> missing_codes_;
  BoundModel hidden_;
  std::vector<BoundInput> without_lags_;
  Evaluator evaluator_;
  Imputation imputation_;
  int64_t first_ = 0;
  std::vector<std::string> texts_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_EXPECTED_COLUMN_H_
