#include "worker/model/forecast/future_rows.h"

#include <cmath>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/input/csv/csv_reader.h"

namespace emfold {
namespace {

// `level` counts from 1, and is 0 if the text is no level of the covariate.
absl::StatusOr<DrawnCell> ParseCell(const std::string& text, int level, const Covariate& covariate,
                                    const v1::ReadOptions& options) {
  if (level > 0) return DrawnCell{.label = &covariate.levels->Get(level - 1)};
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
  CsvReader reader(std::string(csv), Separator{});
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
    const size_t start = reader.position();
    EMFOLD_RETURN_IF_ERROR(reader.ReadRecord(cells));
    if (reader.position() == start) continue;
    if (cells.size() != future.columns_.size()) {
      return BadInput("row ", row + 1, " has ", Counted(std::ssize(cells), "cell"),
                      ", but the header has ", future.columns_.size());
    }
    for (size_t j = 0; j < cells.size(); ++j) future.columns_[j].Add(std::string(cells[j]));
    const std::string id = id_column < 0 ? "" : std::string(cells[id_column]);
    std::vector<int>& rows = future.rows_of_id_[id];
    if (rows.empty()) *future.ids_.Add() = id;
    rows.push_back(row++);
  }
  if (future.is_grouped_) future.AddSpellingsOfIds(schema.InfoOf(group_by).labels());
  return future;
}

// The data may call the sequence 7.0 by the name 7.
void FutureRows::AddSpellingsOfIds(const Labels& of_data) {
  for (int j = 0; const int32_t match : MatchLabels(ids_, of_data)) {
    const std::string& id = of_data[j++];
    if (match == 0 || rows_of_id_.contains(id)) continue;
    std::vector<int> rows = rows_of_id_.at(ids_[match - 1]);
    rows_of_id_[id] = std::move(rows);
  }
}

absl::StatusOr<std::vector<DrawnCell>> FutureRows::CellsOf(const Covariate& covariate,
                                                           const v1::ReadOptions& options) const {
  const Labels& texts = columns_[index_of_.at(LooseName(*covariate.column))];
  const std::vector<int32_t> levels = covariate.levels == nullptr
                                          ? std::vector<int32_t>(texts.size())
                                          : MatchLabels(*covariate.levels, texts);
  std::vector<DrawnCell> cells;
  for (const std::string& text : texts) {
    const absl::StatusOr<DrawnCell> cell =
        ParseCell(text, levels[cells.size()], covariate, options);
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
    // Such rows may be those of several sequences, whose column is absent or misspelled.
    if (rows > steps && !is_grouped_ && sequences > 1) {
      return BadInput("it has ", rows, " rows but --ahead is ", steps,
                      ", and no column says whose they are; add the --group-by column, or give "
                      "just the rows that serve every sequence");
    }
    if (rows >= steps) continue;
    return BadInput("it has ", Counted(rows, "row"),
                    is_grouped_ ? " for the sequence " + Quoted(id) : "", ", but --ahead is ",
                    steps, "; give one for each step ahead");
  }
  if (ids_.size() > sequences) {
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
