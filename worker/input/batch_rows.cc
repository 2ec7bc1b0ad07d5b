#include "worker/input/batch_rows.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/input/limits.h"

namespace emfold {
namespace {

int CellsOf(const v1::TableColumn& column) {
  return column.numbers_size() + column.integers_size() + column.texts_size();
}

int RowsOf(const v1::TableColumn& column) {
  return column.list_lengths().empty() ? CellsOf(column) : column.list_lengths_size();
}

absl::Status AddLengths(const v1::TableColumn& column, Nesting& nesting) {
  const int64_t before = nesting.starts.back();
  for (const int length : column.list_lengths())
    nesting.Add(length < 0 ? std::numeric_limits<double>::quiet_NaN() : length);
  if (nesting.starts.back() - before == CellsOf(column)) return absl::OkStatus();
  return BadInput("column ", Quoted(column.name()), " has ", Counted(CellsOf(column), "cell"),
                  ", but its list_lengths add up to ", nesting.starts.back() - before);
}

absl::Status AddCells(const v1::TableColumn& column, ColumnBuilder& builder) {
  if (std::max({column.numbers_size(), column.integers_size(), column.texts_size()}) <
      CellsOf(column))
    return BadInput("column ", Quoted(column.name()),
                    " has more than one of numbers, integers and texts; use one");
  if (!column.texts().empty()) builder.NoteString();
  for (const double number : column.numbers()) EMFOLD_RETURN_IF_ERROR(builder.Add(number));
  for (const int64_t integer : column.integers())
    EMFOLD_RETURN_IF_ERROR(builder.Add(absl::AlphaNum(integer).Piece()));
  for (const std::string& text : column.texts()) EMFOLD_RETURN_IF_ERROR(builder.Add(text));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ColumnList> ColumnsOf(const v1::Table& batch) {
  if (batch.columns_size() > int{kMaxColumns})
    return BadInput("there are more columns than the limit of ", kMaxColumns,
                    "; send words as a list");
  ColumnList columns;
  absl::flat_hash_set<absl::string_view> names;
  for (const v1::TableColumn& given : batch.columns()) {
    if (!names.insert(given.name()).second)
      return BadInput("two columns are named ", Quoted(given.name()), "; send each once");
    if (RowsOf(given) != CountRows(batch)) {
      return BadInput("column ", Quoted(given.name()), " has ", Counted(RowsOf(given), "row"),
                      ", but the first column has ", CountRows(batch));
    }
    v1::Column& column = *columns.Add();
    column.set_name(given.name());
    if (!given.list_lengths().empty()) column.set_list(given.name());
  }
  return columns;
}

int CountRows(const v1::Table& batch) {
  return batch.columns().empty() ? 0 : RowsOf(batch.columns(0));
}

absl::Status AddBatch(const v1::Table& batch, TableBuilder& table) {
  EMFOLD_ASSIGN_OR_RETURN(const ColumnList columns, ColumnsOf(batch));
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<ColumnBuilder*> builders, table.Match(columns));
  for (int j = 0; j < columns.size(); ++j) {
    const v1::Column& known = builders[j]->column();
    if (columns[j].has_list() != known.has_list())
      return BadInput("column ", Quoted(known.name()),
                      " has list_lengths in only some batches; give it one form in all");
    if (known.has_list())
      EMFOLD_RETURN_IF_ERROR(AddLengths(batch.columns(j), table.List(known.list())));
    EMFOLD_RETURN_IF_ERROR(AddCells(batch.columns(j), *builders[j]));
  }
  table.EndRows(CountRows(batch), /*line=*/0);
  return absl::OkStatus();
}

}  // namespace emfold
