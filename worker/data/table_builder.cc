#include "worker/data/table_builder.h"

#include <cmath>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/data/csv_reader.h"

namespace emfold {
namespace {

int LengthOf(const v1::TableColumn& column) { return column.numbers_size() + column.texts_size(); }

absl::StatusOr<ColumnBuilder> Encode(const v1::TableColumn& column,
                                     const v1::ReadOptions& options) {
  if (!column.numbers().empty() && !column.texts().empty()) {
    return BadInput("column ", Quoted(column.name()), " has both numbers and texts; use one");
  }
  ColumnBuilder builder(column.name());
  for (const double number : column.numbers()) {
    // The shortest spelling reads back exactly, and doubles as the number's label.
    EMFOLD_RETURN_IF_ERROR(builder.Add(std::isnan(number) ? "" : FormatNumber(number), options));
  }
  for (const std::string& text : column.texts()) EMFOLD_RETURN_IF_ERROR(builder.Add(text, options));
  return builder;
}

}  // namespace

TableBuilder::TableBuilder(std::span<const std::string> column_names, v1::ReadOptions options)
    : columns_(column_names.begin(), column_names.end()), options_(std::move(options)) {}

PieceOutcome TableBuilder::AddCsv(std::string piece) {
  CsvReader reader(std::move(piece));
  PieceOutcome outcome;
  std::vector<absl::string_view> cells;
  while (reader.NextLine()) {
    outcome.lines = reader.lines();
    outcome.status = reader.ReadRecord(cells);
    // With one column, a blank line is how a missing cell is written.
    if (outcome.status.ok() && IsBlank(cells) && columns_.size() > 1) continue;
    ++outcome.rows;
    if (outcome.status.ok()) outcome.status = AddRow(cells);
    if (!outcome.status.ok()) return outcome;
  }
  outcome.lines = reader.lines();
  return outcome;
}

absl::Status TableBuilder::AddRow(std::span<const absl::string_view> cells) {
  if (cells.size() != columns_.size()) {
    return BadInput("it has ", Counted(std::ssize(cells), "cell"), ", but the header has ",
                    columns_.size(),
                    cells.size() > columns_.size()
                        ? "; cells are separated by commas, and one that holds a comma needs quotes"
                        : "; keep the commas of cells that are missing");
  }
  for (size_t i = 0; i < cells.size(); ++i) {
    EMFOLD_RETURN_IF_ERROR(columns_[i].Add(cells[i], options_));
  }
  return absl::OkStatus();
}

absl::StatusOr<Shard> EncodeTable(const v1::Table& table, const v1::ReadOptions& options) {
  const int rows = table.columns().empty() ? 0 : LengthOf(table.columns(0));
  absl::flat_hash_set<absl::string_view> names;
  std::vector<ColumnInfo> infos;
  std::vector<EncodedColumn> encoded;
  for (const v1::TableColumn& column : table.columns()) {
    if (!names.insert(column.name()).second) {
      return BadInput("two columns are named ", Quoted(column.name()), "; send each once");
    }
    if (LengthOf(column) != rows) {
      return BadInput("column ", Quoted(column.name()), " has ", Counted(LengthOf(column), "cell"),
                      ", but the first column has ", rows);
    }
    EMFOLD_ASSIGN_OR_RETURN(ColumnBuilder builder, Encode(column, options));
    infos.push_back(builder.Describe([](int64_t row) { return row; }));
    encoded.push_back(std::move(builder).Finish(infos.back()));
  }
  return Shard(std::make_shared<Schema>(rows, std::move(infos)), {.begin = 0, .end = rows},
               std::move(encoded));
}

}  // namespace emfold
