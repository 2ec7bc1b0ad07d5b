#include "worker/model/estep/covariates.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/language/spellings.h"

namespace emfold {
namespace {

using Kind = Covariate::Kind;
// What is wrong with a cell, and the fix.
using Problem = std::optional<std::string>;

bool DrivesTransitions(const Input& input) {
  return input.is_predictor && input.family->has_steps();
}

absl::Status CheckCells(const BoundModel& bound, int input,
                        absl::FunctionRef<Problem(int64_t cell)> problem_of) {
  const Shard& shard = bound.shard();
  const BoundInput& view = bound.inputs()[input];
  const ColumnUse& use = bound.model().inputs()[input].use;
  for (int64_t i = 0; i < shard.observations().size(); ++i) {
    if (bound.weights()[shard.observations().begin + i] == 0) continue;
    const Range cells = view.CellsOf(i);
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      if (const Problem problem = problem_of(cell)) {
        const int64_t row = shard.FileRow(shard.RowOf(view, use.level, cell));
        return BadInput(CellName(row + 1, use.column), ": ", *problem);
      }
    }
  }
  return absl::OkStatus();
}

Problem ProblemOfTransition(const BoundInput& view, int lags, int64_t cell) {
  if (!view.IsMissing(cell) && !view.IsUnseen(cell)) return std::nullopt;
  const Nesting& sequences = *view.levels.back();
  const int64_t first = sequences[sequences.ItemOf(cell)].begin + lags;
  // No transition leads into the first step, so a level that occurs only there is not fitted.
  if (cell < first || (cell == first && !view.IsMissing(cell))) return std::nullopt;
  return absl::StrCat(
      view.IsMissing(cell) ? "the cell is missing" : "the model has not seen this level",
      ", but an hmm needs its predictors at every step; correct the cell, or leave "
      "the predictor out");
}

Problem ProblemOfExposure(double exposure) {
  if (exposure > 0 || std::isnan(exposure)) return std::nullopt;
  return absl::StrCat("the exposure is ", FormatNumber(exposure),
                      ", but must be above 0; give the exposure itself and not its log, and drop "
                      "rows that have none");
}

Problem ProblemOfTrials(double trials, double successes) {
  if (std::isnan(trials)) return std::nullopt;
  if (trials < 0 || trials != std::floor(trials)) {
    return absl::StrCat(FormatNumber(trials),
                        " is no number of trials; give a whole number, 0 or more");
  }
  if (std::isnan(successes) || successes <= trials) return std::nullopt;
  return absl::StrCat("the trials, ", FormatNumber(trials), ", are fewer than the successes, ",
                      FormatNumber(successes), "; count both successes and failures as trials");
}

Problem ProblemOfCensoring(double code) {
  if (code == 0 || std::abs(code) == 1 || std::isnan(code)) return std::nullopt;
  return absl::StrCat(FormatNumber(code),
                      " is no censoring code; write 0 for an exact value, 1 for a lower limit and "
                      "-1 for an upper limit");
}

absl::Status CheckCovariate(const BoundModel& bound, const Placement& place, int index) {
  const Input& input = bound.model().inputs()[index];
  const BoundInput& view = bound.inputs()[index];
  const Kind kind = input.covariate.kind;
  if (kind == Kind::kPredictor && !(DrivesTransitions(input) && view.may_be_missing))
    return absl::OkStatus();
  return CheckCells(bound, index, [&](int64_t cell) -> Problem {
    if (kind == Kind::kPredictor) return ProblemOfTransition(view, place.lags, cell);
    const double value = view.numbers[cell];
    if (kind == Kind::kExposure) return ProblemOfExposure(value);
    if (kind == Kind::kCensoring) return ProblemOfCensoring(value);
    return ProblemOfTrials(value, bound.inputs()[place.first_input].numbers[cell]);
  });
}

std::string ListOf(const std::set<std::string>& columns) {
  return QuotedList(std::vector(columns.begin(), columns.end()));
}

}  // namespace

bool IsRequired(const Input& input) {
  return input.is_predictor && input.family->kind == Family::Kind::kChoice && input.use.level == 0;
}

Exclusions ExclusionsOf(const Model& model) {
  Exclusions exclusions = {.lags = model.lags()};
  for (const Input& input : model.inputs()) {
    if (IsRequired(input))
      exclusions.required.push_back(*FindPredictor(*input.spec, input.use.column));
  }
  return exclusions;
}

absl::Status CheckCovariates(const BoundModel& bound) {
  for (const Unit& unit : bound.model().units()) {
    if (unit.copy > 0) continue;
    const Placement& place = unit.node->place();
    const auto own = static_cast<int>(CovariatesOf(*unit.spec).size());
    for (int input = place.end_input - own; input < place.end_input; ++input)
      EMFOLD_RETURN_IF_ERROR(CheckCovariate(bound, place, input));
  }
  return absl::OkStatus();
}

std::vector<std::string> WarnOfMissingPredictors(const Model& model, const Schema& schema) {
  std::set<std::string> of_regressions;
  std::set<std::string> of_mixtures;
  std::set<std::string> with_unseen;
  for (const Input& input : model.inputs()) {
    if (!input.is_predictor || DrivesTransitions(input)) continue;
    const ColumnInfo& info = schema.InfoOf(input.use.column);
    if (info.column().missing_cells() > 0)
      (IsRequired(input) ? of_mixtures : of_regressions).insert(input.use.column);
    if (input.use.as_labels &&
        std::ranges::count(MatchLabels(input.categories(), info.labels()), 0) > 0)
      with_unseen.insert(input.use.column);
  }
  std::vector<std::string> warnings;
  if (!of_regressions.empty()) {
    warnings.push_back(
        absl::StrCat("some rows lack the predictor ", ListOf(of_regressions),
                     ", so the regression leaves them out; their other columns still count"));
  }
  if (!of_mixtures.empty()) {
    warnings.push_back(
        absl::StrCat("some rows lack the predictor ", ListOf(of_mixtures),
                     "; a mixture leaves out an observation that has no value for it"));
  }
  if (!with_unseen.empty()) {
    warnings.push_back(absl::StrCat("the predictor ", ListOf(with_unseen),
                                    " has a level that was not fitted, which counts as missing"));
  }
  return warnings;
}

}  // namespace emfold
