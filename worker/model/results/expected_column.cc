#include "worker/model/results/expected_column.h"

#include <algorithm>
#include <limits>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/imputing/cell_window.h"
#include "worker/model/imputing/steps_without_cell.h"

namespace emfold {

absl::StatusOr<v1::TableColumn> PlanExpectedColumn(const Model& model, const Schema& schema,
                                                   const std::string& column,
                                                   const v1::ScoreOptions& options) {
  if (options.impute()) return BadInput("imputing fills the column itself; leave it out");
  if (options.steps_ahead() > 0)
    return BadInput("it describes a row's own step; use `emfold forecast` in place of --ahead");
  EMFOLD_ASSIGN_OR_RETURN(const int index, schema.Find(column));
  v1::TableColumn result;
  for (const Input& input : model.inputs()) {
    if (input.is_predictor || input.use.as_lengths || schema.IndexOf(input.use.column) != index)
      continue;
    if (input.use.level > (model.HasStates() ? 1 : 0)) {
      return BadInput("column ", Quoted(column),
                      " has many cells for each result of this model; use `emfold impute` for its "
                      "gaps, or `emfold forecast` for its future");
    }
    result.set_name("expected_" + column);
    if (HasWords(input)) result.set_is_text(true);
  }
  if (!result.name().empty()) return result;
  return BadInput("the model gives column ", Quoted(column),
                  " no distribution; name one that it describes");
}

ExpectedColumn::ExpectedColumn(const BoundModel& bound, const std::string& column, bool is_filtered,
                               const double* parameters, const double* coefficients)
    : bound_(bound),
      column_(bound.shard().schema().IndexOf(column)),
      is_filtered_(is_filtered),
      parameters_(parameters),
      coefficients_(coefficients),
      hidden_(bound.WithInputs(Hide(/*lags=*/false))),
      without_lags_(Hide(/*lags=*/true)),
      evaluator_(hidden_),
      imputation_(hidden_) {}

std::vector<BoundInput> ExpectedColumn::Hide(bool lags) {
  const Model& model = bound_.model();
  const int64_t cells = bound_.shard().steps() + kRowGroup;
  std::vector<BoundInput> inputs = bound_.inputs();
  for (size_t j = 0; j < inputs.size(); ++j) {
    const ColumnUse& use = model.inputs()[j].use;
    if (use.as_lengths || (model.inputs()[j].covariate.lag > 0) != lags ||
        bound_.shard().schema().IndexOf(use.column) != column_)
      continue;
    BoundInput& input = inputs[j];
    input.may_be_missing = true;
    input.has_unseen_labels = false;
    if (input.codes != nullptr) {
      missing_codes_.resize(cells, kMissingCode);
      input.codes = missing_codes_.data();
    } else {
      missing_numbers_.resize(cells, std::numeric_limits<double>::quiet_NaN());
      input.numbers = missing_numbers_.data();
      std::ranges::fill(input.derived, input.numbers);
    }
  }
  return inputs;
}

void ExpectedColumn::Compute(Range observations) {
  evaluator_.Seek(observations);
  if (bound_.model().HasStates()) {
    ComputeSteps();
    return;
  }
  imputation_.Clear();
  evaluator_.Impute(parameters_, coefficients_, imputation_);
  first_ = evaluator_.block().offset;
  texts_.clear();
  for (int64_t i = first_; i < first_ + observations.size(); ++i) {
    const Range rows = bound_.shard().RowsOf({.begin = i, .end = i + 1});
    texts_.push_back(imputation_.ExpectedText(column_, rows.begin));
  }
}

void ExpectedColumn::ComputeSteps() {
  Frame frame = evaluator_.frame();
  frame.parameters = parameters_;
  frame.coefficients = coefficients_;
  const Block& block = frame.block;
  const std::vector<int64_t>& starts = block.inputs[0].levels[0]->starts;
  const Range steps = {.begin = starts[block.offset],
                       .end = starts[block.offset + block.real_rows]};
  first_ = steps.begin;
  texts_.assign(steps.size(), "");
  const auto is_same = [](const BoundInput& left, const BoundInput& right) {
    return left.numbers == right.numbers && left.codes == right.codes;
  };
  const bool is_lagged = !std::ranges::equal(without_lags_, bound_.inputs(), is_same);
  StepsWithoutCell(bound_.model(), frame,
                   {.whole = bound_.inputs(),
                    .without_cell = hidden_.inputs(),
                    .without_lags = without_lags_,
                    .lags = is_lagged ? bound_.model().root().place().lags : 0,
                    .is_filtered = is_filtered_})
      .Impute(imputation_, [&](Range page) {
        for (int64_t step = page.begin; step < page.end; ++step)
          texts_[step - first_] = imputation_.ExpectedText(column_, step);
        imputation_.Clear();
      });
}

}  // namespace emfold
