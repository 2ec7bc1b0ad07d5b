#include "worker/model/results/expected_column.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/imputing/cell_window.h"
#include "worker/model/imputing/lagged_cell.h"

namespace emfold {
namespace {

std::vector<int> InputsThatDescribe(const Model& model, const Schema& schema, int column) {
  std::vector<int> inputs;
  for (int j = 0; j < std::ssize(model.inputs()); ++j) {
    const Input& input = model.inputs()[j];
    if (!input.is_predictor && !input.use.as_lengths && schema.IndexOf(input.use.column) == column)
      inputs.push_back(j);
  }
  return inputs;
}

}  // namespace

bool HasResultsForSteps(const Model& model, const Schema& schema, const v1::ScoreOptions& options) {
  return model.HasStates() ||
         std::ranges::any_of(options.expected_columns(), [&](const std::string& column) {
           const int input = InputsThatDescribe(model, schema, schema.IndexOf(column))[0];
           return model.inputs()[input].use.level == 1;
         });
}

absl::StatusOr<v1::TableColumn> PlanExpectedColumn(const Model& model, const Schema& schema,
                                                   const std::string& column,
                                                   const v1::ScoreOptions& options) {
  if (options.impute()) return BadInput("imputing fills the column itself; leave it out");
  if (options.steps_ahead() > 0)
    return BadInput("it describes a row's own step; use `emfold forecast` in place of --ahead");
  EMFOLD_ASSIGN_OR_RETURN(const int index, schema.Find(column));
  const std::vector<int> inputs = InputsThatDescribe(model, schema, index);
  if (inputs.empty()) {
    return BadInput("the model gives column ", Quoted(column),
                    " no distribution; name one that it describes");
  }
  v1::TableColumn result;
  result.set_name("expected_" + column);
  const int level = model.inputs()[inputs[0]].use.level;
  for (const int j : inputs) {
    const Input& input = model.inputs()[j];
    if (level > 1 || input.use.level != level || input.family->has_steps()) {
      return BadInput(
          "the model reads column ", Quoted(column),
          " as whole lists, and not a cell at a time; use `emfold impute` for its gaps");
    }
    if (HasWords(input)) result.set_is_text(true);
  }
  if (level == 1 && !model.HasStates() && !model.step_column().empty() &&
      schema.ListOf(index) != schema.ListOf(schema.IndexOf(model.step_column()))) {
    return BadInput("the results are for the steps of ", Quoted(model.step_column()), ", but ",
                    Quoted(column), " is another list; give each step a row, and use --group-by");
  }
  return result;
}

ExpectedColumn::ExpectedColumn(const BoundModel& bound, const std::string& column, Cells cells,
                               const double* parameters, const double* coefficients)
    : bound_(bound),
      column_(bound.shard().schema().IndexOf(column)),
      cells_(cells),
      parameters_(parameters),
      coefficients_(coefficients),
      hidden_(bound.WithInputs(Hide(/*lags=*/false))),
      without_lags_(Hide(/*lags=*/true)),
      evaluator_(hidden_),
      imputation_(hidden_) {
  std::vector<int> inputs = InputsThatDescribe(bound.model(), bound.shard().schema(), column_);
  if (bound.model().inputs()[inputs[0]].use.level == 1)
    chains_ = std::make_unique<StepChains>(bound.model(), std::move(inputs), parameters);
}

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
  if (is_of_steps()) {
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

bool ExpectedColumn::IsLoneGap(const StepContext& context) const {
  const BoundInput& own = bound_.inputs()[chains_->inputs()[0]];
  if (!own.IsMissing(context.step)) return false;
  for (int j = 0; const BoundInput& input : bound_.inputs()) {
    if (bound_.model().inputs()[j++].covariate.lag != 1 || input.levels[0] != own.levels[0])
      continue;
    for (int64_t cell = context.step - bound_.model().lags();
         cell <= context.step + context.later_steps; ++cell) {
      if (input.IsMissing(cell) && (cell != context.step || input.source != own.source))
        return false;
    }
  }
  return true;
}

void ExpectedColumn::ComputeSteps() {
  Frame frame = evaluator_.frame();
  frame.block.inputs = bound_.inputs();
  frame.parameters = parameters_;
  frame.coefficients = coefficients_;
  const Block& block = frame.block;
  first_ = sequences().starts[block.offset];
  texts_.assign(sequences().starts[block.offset + block.real_rows] - first_, "");
  const auto is_same = [](const BoundInput& left, const BoundInput& right) {
    return left.numbers == right.numbers && left.codes == right.codes;
  };
  const bool is_lagged = !std::ranges::equal(without_lags_, bound_.inputs(), is_same);
  const int lags = bound_.model().lags();
  const StepsWithoutCell steps(*chains_, frame,
                               {.whole = bound_.inputs(),
                                .without_cell = hidden_.inputs(),
                                .without_lags = without_lags_,
                                .skipped_steps = lags,
                                .lags = is_lagged ? lags : 0,
                                .is_filtered = cells_ == Cells::kFiltered});
  LaggedCell lagged(bound_, *chains_, frame);
  const auto end_page = [&](std::span<const StepContext> contexts) {
    for (const StepContext& context : contexts) {
      std::string& text = texts_[context.step - first_];
      if (cells_ == Cells::kLoneGaps && !IsLoneGap(context)) continue;
      const std::string guess = imputation_.ExpectedText(column_, context.step);
      if (cells_ != Cells::kLoneGaps) text = guess;
      if (guess.empty() || context.later_steps == 0) continue;
      const DrawnCell cell = lagged.Expect(context, ParseNumber(guess));
      if (cell.label != nullptr) text = *cell.label;
      if (std::isfinite(cell.number)) text = FormatNumber(cell.number);
    }
    imputation_.Clear();
  };
  log_densities_.clear();
  for (int i = 0; i < block.real_rows; ++i) {
    steps.Impute(i, imputation_, end_page);
    if (bound_.model().HasStates() || cells_ == Cells::kLoneGaps) continue;
    const std::vector<double> of_steps = steps.LogDensities(i);
    log_densities_.resize(sequences()[block.offset + i].end - first_ - of_steps.size());
    log_densities_.insert(log_densities_.end(), of_steps.begin(), of_steps.end());
  }
}

}  // namespace emfold
