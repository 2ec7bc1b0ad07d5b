#include "server/fit/strata/stratum_lines.h"

#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "worker/passes/sent_lines.h"

namespace emfold {
namespace {

using Strata = Command::Subset::Strata;

}  // namespace

StratumLines::StratumLines(const StratumTask& task) : task_(task) {
  const Shard& strata = task.strata;
  const CellVector<double>& firsts = strata.encoded().columns.back().numbers;
  const Nesting* steps = task.command.results() == Strata::RESULTS_OF_LIST_ITEMS
                             ? strata.ListOf(strata.schema().IndexOf(task.command.step_column()))
                             : nullptr;
  for (int64_t row = task.rows.begin; row < task.rows.end; ++row) {
    const auto first = static_cast<int64_t>(firsts[row]);
    // The rows of a sequence may share one result.
    if (!results_.empty() && results_.back().position == first) continue;
    for (int64_t i = 0; i < (steps == nullptr ? 1 : (*steps)[row].size()); ++i)
      results_.push_back({.position = first + i, .row = row});
  }
}

void StratumLines::Add(const ResultLines& own, const ResultFormat& format,
                       Reply::Stratum& outcome) const {
  // A stratum's rows have kept their numbers in the file.
  const bool are_placed = task_.command.results() == Strata::RESULTS_OF_ROWS;
  ResultLines lines = {.cells_left_missing = own.cells_left_missing};
  for (int64_t i = 0; const int64_t position : own.positions) {
    format.AppendWidened(own.lines[i++], task_.command.header().components(), lines.lines.bytes);
    lines.EndLine(are_placed ? position : results_[position].position);
  }
  AddLines(std::move(lines), *outcome.mutable_lines());
}

void StratumLines::AddUnscored(Reply::Stratum& outcome) const {
  ResultLines lines;
  for (const Result& result : results_) {
    if (task_.command.header().has_imputed()) {
      AddRowAsItIs(result.row, lines);
      lines.EndLine(result.position);
    } else if (task_.command.has_header()) {
      AddUnknownGroup(result, lines);
    }
  }
  AddLines(std::move(lines), *outcome.mutable_lines());
}

void StratumLines::AddRowAsItIs(int64_t row, ResultLines& lines) const {
  const Shard& strata = task_.strata;
  for (int j = 0; j < task_.command.header().imputed().columns_size(); ++j) {
    const Nesting* list = strata.ListOf(j);
    const Range cells = list == nullptr ? Range{.end = 1}.Shifted(row) : (*list)[row];
    if (list != nullptr)
      lines.AddLength(std::isnan(list->lengths.numbers[row]) ? -1
                                                             : static_cast<int32_t>(cells.size()));
    for (int64_t cell = cells.begin; cell < cells.end; ++cell)
      lines.AddCell(strata.AsTyped(j, cell));
  }
}

void StratumLines::AddUnknownGroup(const Result& result, ResultLines& lines) const {
  const Shard& strata = task_.strata;
  const v1::ScoredRows& header = task_.command.header();
  for (const std::string& column : task_.command.score().options().keep_columns())
    lines.AddCell(strata.AsTyped(strata.schema().IndexOf(column), result.row));
  for (int j = 0; j < header.expected_columns(); ++j) lines.AddCell("");
  std::string id;
  if (const std::string& ids = task_.command.options().group_by(); !ids.empty()) {
    id = strata.Spelling(strata.schema().IndexOf(ids), result.row);
  } else if (!header.id_column().empty()) {
    id = absl::StrCat(strata.FileRow(result.row) + 1);
  }
  lines.AddScore(result.position,
                 {.log_density = 0,
                  .component = -1,
                  .has_unseen_label = false,
                  .id = id,
                  .skipped = v1::ScoredRows::STATUS_UNKNOWN_GROUP},
                 {.lines = header.components()}, /*row=*/0);
}

}  // namespace emfold
