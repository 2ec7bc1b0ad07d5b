#include "worker/model/forecast/future_rows.h"

#include <cmath>

#include "absl/strings/strip.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/input/csv/csv_sample.h"
#include "worker/model/node/covariate_reader.h"

namespace emfold {
namespace {

absl::StatusOr<DrawnCell> ParseCell(const std::string& text, const Covariate& covariate,
                                    const v1::ReadOptions& options) {
  if (covariate.levels != nullptr) {
    const int level = IndexOfLabel(*covariate.levels, {.label = &text});
    if (level >= 0) return DrawnCell{.label = &covariate.levels->Get(level)};
  }
  if (IsMissing(text, options)) return BadInput("it is missing; give every predictor a value");
  if (covariate.levels != nullptr)
    return BadInput("the model has no level ", Quoted(text), "; use one that it was fitted to");
  double number = ParseNumber(text);
  if (std::isnan(number)) number = ParseBoolean(text);
  if (!std::isfinite(number))
    return BadInput(Quoted(text), " is not a finite number; write it plainly, as in 1234.5");
  if (covariate.kind == Covariate::Kind::kExposure && number <= 0)
    return BadInput("an exposure must be above 0, not ", text);
  if (covariate.kind == Covariate::Kind::kTrials && (number < 0 || IsFractional(number)))
    return BadInput("trials must be a whole number, 0 or more, not ", text);
  return DrawnCell{.number = number};
}

}  // namespace

absl::StatusOr<FutureRows> FutureRows::Parse(absl::string_view csv, const Schema& schema) {
  FutureRows future;
  if (csv.empty()) return future;
  if (!IsUtf8(csv)) return BadInput("it is not text in UTF-8; save it as CSV");
  absl::ConsumePrefix(&csv, "\xEF\xBB\xBF");
  CsvReader reader(std::string(csv), SampleWithBestSeparator(csv, {}, {}).separator);
  std::vector<absl::string_view> cells;
  EMFOLD_RETURN_IF_ERROR(reader.ReadRecord(cells));
  future.columns_.resize(cells.size());
  for (int j = 0; const absl::string_view name : cells)
    future.index_of_.try_emplace(LooseName(name), j++);
  const std::string& group_by = schema.options().group_by();
  future.is_grouped_ = !group_by.empty() && future.Has(group_by);
  const int id_column = future.is_grouped_ ? future.index_of_.at(LooseName(group_by)) : -1;
  for (int row = 0; reader.NextLine();) {
    cells.clear();
    EMFOLD_RETURN_IF_ERROR(reader.ReadRecord(cells));
    if (cells.size() == 1 && cells[0].empty()) continue;
    if (cells.size() != future.columns_.size()) {
      return BadInput("row ", row + 1, " has ", Counted(std::ssize(cells), "cell"),
                      ", but the header has ", future.columns_.size());
    }
    for (size_t j = 0; j < cells.size(); ++j) future.columns_[j].emplace_back(cells[j]);
    const std::string id = id_column < 0 ? "" : std::string(cells[id_column]);
    std::vector<int>& rows = future.rows_of_id_[id];
    if (rows.empty()) future.ids_.push_back(id);
    rows.push_back(row++);
  }
  return future;
}

absl::StatusOr<std::vector<DrawnCell>> FutureRows::CellsOf(const Covariate& covariate,
                                                           const v1::ReadOptions& options) const {
  std::vector<DrawnCell> cells;
  for (const std::string& text : columns_[index_of_.at(LooseName(*covariate.column))]) {
    const absl::StatusOr<DrawnCell> cell = ParseCell(text, covariate, options);
    if (!cell.ok())
      return InContext(CellName(std::ssize(cells) + 1, *covariate.column), cell.status());
    cells.push_back(*cell);
  }
  return cells;
}

absl::Status FutureRows::CheckCounts(int steps, int64_t sequences) const {
  if (ids_.empty()) return BadInput("it has no rows; give one for each step ahead");
  for (const std::string& id : ids_) {
    const int64_t rows = std::ssize(rows_of_id_.at(id));
    if (rows >= steps) continue;
    return BadInput("it has ", Counted(rows, "row"),
                    is_grouped_ ? " for the sequence " + Quoted(id) : "", ", but --ahead is ",
                    steps, "; give one for each step ahead");
  }
  if (std::ssize(ids_) > sequences) {
    return BadInput("it has ", ids_.size(), " sequences, but the data has only ", sequences,
                    "; leave out those that have no history");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::span<const int>> FutureRows::RowsOf(const std::string& id) const {
  const auto found = rows_of_id_.find(is_grouped_ ? id : "");
  if (found != rows_of_id_.end()) return std::span<const int>(found->second);
  return BadInput("it has no rows for the sequence ", Quoted(id),
                  "; give each sequence its rows, with its name spelled as in the data");
}

}  // namespace emfold
