#include "worker/input/csv_rows.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/input/csv_reader.h"
#include "worker/input/lines.h"

namespace emfold {
namespace {

using Cells = std::span<const absl::string_view>;

bool AreEmpty(Cells cells) { return std::ranges::all_of(cells, &absl::string_view::empty); }

bool StartsTotals(absl::string_view cell) {
  const std::string word = absl::AsciiStrToLower(cell.substr(0, 16));
  return word == "total" || word == "totals" || word == "sum" || word == "grand total";
}

// Two stray quotes make one cell of all the rows between them.
bool SeemsToHoldRows(Cells cells, Separator separator) {
  return cells.size() > 1 && std::ranges::any_of(cells, [&](absl::string_view cell) {
           const int64_t lines = CountLineEnds(cell);
           return lines > 0 &&
                  std::ranges::count(cell, separator.character) == lines * (std::ssize(cells) - 1);
         });
}

bool IsNoRow(Cells cells, size_t columns, const v1::ReadOptions& options) {
  // DOS ends a file with Ctrl-Z, and joined files have several.
  if (cells.size() == 1 && cells[0] == "\x1A") return true;
  // An empty row has no group and no time.
  return AreEmpty(cells) && (cells.size() < columns || options.skip_empty_rows() ||
                             !options.group_by().empty() || !options.order_by().empty());
}

absl::Status Ragged(Cells cells, size_t columns, Separator separator,
                    const v1::ReadOptions& options) {
  const std::string counts = absl::StrCat(
      "it has ", Counted(std::ssize(cells), "cell"),
      options.column_names().empty() ? ", but the header has " : ", but --column-names names ",
      columns);
  if (cells.size() > columns)
    return BadInput(counts, "; cells are separated by ", separator.Name(),
                    " (--separator), and one that holds any needs quotes");
  return BadInput(counts, "; keep the ", separator.Name(),
                  " of cells that are missing, or remove the line if ", Quoted(cells[0]),
                  " starts no row");
}

absl::Status AddRow(Cells cells, std::span<ColumnBuilder* const> columns, Separator separator,
                    const v1::ReadOptions& options) {
  if (cells.size() < columns.size() || !AreEmpty(cells.subspan(columns.size())))
    return Ragged(cells, columns.size(), separator, options);
  for (size_t j = 0; j < columns.size(); ++j) {
    if (columns[j] != nullptr) EMFOLD_RETURN_IF_ERROR(columns[j]->Add(cells[j]));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddCsvRows(std::string text, const FileLayout& layout, TableBuilder& table,
                        PieceReport& report) {
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<ColumnBuilder*> columns, table.Match(layout.columns()));
  const v1::ReadOptions& options = table.options();

  // Only the last piece of a file can end in blank lines, and they are no rows.
  while (!text.empty() && IsLineEnd(text.back())) text.pop_back();
  const bool starts_with_record = !text.empty() && !IsLineEnd(text[0]);
  const Separator separator = {.character = static_cast<char>(layout.separator()),
                               .has_quotes = !layout.no_quotes()};
  CsvReader reader(std::move(text), separator);
  const int64_t lines_before = report.lines();
  std::vector<absl::string_view> cells;
  absl::string_view start_of_last_row;
  for (bool more = starts_with_record || reader.NextLine(); more; more = reader.NextLine()) {
    report.set_lines(lines_before + reader.lines());
    absl::Status status = reader.ReadRecord(cells);
    if (status.ok() && IsNoRow(cells, columns.size(), options)) continue;
    if (status.ok() && AreEmpty(cells) && !report.has_empty_line())
      report.set_empty_line(report.lines());
    report.set_rows(report.rows() + 1);
    if (status.ok()) status = AddRow(cells, columns, separator, options);
    if (!status.ok()) {
      report.set_stops_at_row(true);
      return status;
    }
    const bool spans_lines = lines_before + reader.lines() > report.lines();
    if (spans_lines && !report.has_swallowing_line() && SeemsToHoldRows(cells, separator))
      report.set_swallowing_line(report.lines());
    table.EndRows(1, report.lines());
    start_of_last_row = cells[0];
  }
  report.set_lines(lines_before + reader.lines());
  if (start_of_last_row.data() != nullptr)
    report.set_ends_with_total(StartsTotals(start_of_last_row));
  return absl::OkStatus();
}

}  // namespace emfold
