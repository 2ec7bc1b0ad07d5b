// The cells of `score --expected COL`: the column's mean, or likeliest label, given the rest of the
// observation. RowScorer has one for each such column. It hides the column from the model, and
// imputes it.
//
// In a column of steps only one cell is hidden at a time, which StepsWithoutCell sees to.
#ifndef EMFOLD_WORKER_MODEL_RESULTS_EXPECTED_COLUMN_H_
#define EMFOLD_WORKER_MODEL_RESULTS_EXPECTED_COLUMN_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/estep/evaluator.h"
#include "worker/model/imputing/steps_without_cell.h"
#include "worker/model/results/imputation.h"

namespace emfold {

// Whether a score has a result for each step: under a top-level hmm, or if it expects a column of
// steps. The expected columns must have passed PlanExpectedColumn.
bool HasResultsForSteps(const Model& model, const Schema& schema, const v1::ScoreOptions& options);

// Checks that the model can expect the column, and returns the result's column with no cells.
absl::StatusOr<v1::TableColumn> PlanExpectedColumn(const Model& model, const Schema& schema,
                                                   const std::string& column,
                                                   const v1::ScoreOptions& options);

class ExpectedColumn {
 public:
  enum class Cells : uint8_t {
    kAll,
    // From the earlier steps only.
    kFiltered,
    // For `impute`: the missing cells of a lagged column that have no other gap within their lags,
    // if LaggedCell can use the later steps.
    kLoneGaps,
  };

  // The column must have passed PlanExpectedColumn. The arrays must outlive it.
  ExpectedColumn(const BoundModel& bound, const std::string& column, Cells cells,
                 const double* parameters, const double* coefficients);
  ExpectedColumn(const ExpectedColumn&) = delete;
  ExpectedColumn& operator=(const ExpectedColumn&) = delete;
  ~ExpectedColumn() = default;

  // Works out the cells of a block's observations, or of their steps.
  void Compute(Range observations);
  int column() const { return column_; }
  // The positions that Compute covered.
  Range positions() const { return {.begin = first_, .end = first_ + std::ssize(texts_)}; }
  bool is_of_steps() const { return chains_ != nullptr; }
  // The cell of an observation or a step, by its position in the shard. Empty if there is none.
  const std::string& At(int64_t position) const { return texts_[position - first_]; }

  // These two are for a column of steps. The second is what StepsWithoutCell::LogDensities gives,
  // and only if the root is no hmm, whose decoder has its own.
  const Nesting& sequences() const { return *bound_.inputs()[chains_->inputs()[0]].levels[0]; }
  double LogDensityAt(int64_t step) const { return log_densities_[step - first_]; }

 private:
  // The inputs, with the column missing in those that read it at a lag, or else in the others.
  std::vector<BoundInput> Hide(bool lags);
  void ComputeSteps();
  bool IsLoneGap(const StepContext& context) const;

  const BoundModel& bound_;
  int column_;
  Cells cells_;
  const double* parameters_;
  const double* coefficients_;
  std::vector<double> missing_numbers_;
  std::vector<uint32_t> missing_codes_;
  BoundModel hidden_;
  std::vector<BoundInput> without_lags_;
  Evaluator evaluator_;
  Imputation imputation_;
  // Null unless the column is one of steps.
  std::unique_ptr<StepChains> chains_;
  int64_t first_ = 0;
  std::vector<std::string> texts_;
  std::vector<double> log_densities_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_EXPECTED_COLUMN_H_
