// The description of a dataset's columns. A load builds it, and the model language, the fit and the
// ranks look their columns up in it.
#ifndef EMFOLD_WORKER_DATA_SCHEMA_H_
#define EMFOLD_WORKER_DATA_SCHEMA_H_

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "proto/cpp/support/formats.h"
#include "worker/data/schema_info.pb.h"

namespace emfold {

// The most distinct spellings that a column may have and still be read as labels.
inline constexpr int kMaxCategories = 100'000;
// The most of those that may be numbers with a fraction. Such a column is nearly always a
// measurement, and keeping its spellings would cost several times the numbers themselves.
inline constexpr int kMaxFractionalCategories = 4096;

// How a model reads a column. Shard::View turns it into arrays.
struct ColumnUse {
  std::string column;
  // The depth at which it is read: 0 for one value for each observation, 1 for one for each of its
  // steps, and 2 for one for each step of those. An observation's steps are its rows if rows are
  // grouped, and otherwise the cells of its list.
  int level = 0;
  bool as_labels = false;
  // Whether to read how many steps each item of this level has, in place of the cells.
  bool as_lengths = false;
  // Whether another part of the model explains the zeros, so the column's summary leaves them out.
  bool without_zeros = false;
  // For a predictor of steps: a column that those steps describe. If that one holds lists and this
  // one does not, each cell is repeated for every step of its row's list.
  std::string along;

  auto operator<=>(const ColumnUse&) const = default;
};

// A whole dataset's columns, and how its rows form observations. It wraps a SchemaInfo message with
// an index by name. Every rank has the same one.
class Schema {
 public:
  explicit Schema(SchemaInfo info);

  const SchemaInfo& info() const { return info_; }
  int64_t rows() const { return info_.rows(); }
  int64_t observations() const { return info_.observations(); }
  const v1::ReadOptions& options() const { return info_.options(); }
  bool is_grouped() const { return IsGrouped(options()); }
  // The number of rows, plus the number of cells in every list.
  int64_t steps() const { return steps_; }

  int size() const { return info_.columns_size(); }
  const ColumnInfo& operator[](int index) const { return info_.columns(index); }
  std::vector<std::string> Names() const;

  // The names of the lists. Several columns can share one, as the fields of a list of objects do.
  const std::vector<std::string>& lists() const { return lists_; }
  // Returns the column's position in lists(), or -1 if the column has one cell in each row.
  int ListOf(int column) const { return list_of_column_[column]; }

  // Returns the index of a column. The name may differ in letter case, if only one column then
  // matches. A JSON key that is empty in every row also matches any name nested under it.
  absl::StatusOr<int> Find(absl::string_view name) const;
  // Requires that the column exists.
  int IndexOf(absl::string_view name) const { return Find(name).value(); }
  const ColumnInfo& InfoOf(absl::string_view name) const { return (*this)[IndexOf(name)]; }
  const v1::Column& Column(absl::string_view name) const { return InfoOf(name).column(); }

  // Like Find, but also refuses a column with text, other than booleans, or an infinity. `user`
  // names the reader of the column in the error.
  absl::StatusOr<int> FindNumbers(absl::string_view name, absl::string_view user) const;
  // Like Find, but also refuses a column with too many distinct values to be read as labels.
  absl::StatusOr<int> FindLabels(absl::string_view name, absl::string_view user) const;

  // How many levels lie between an observation and the cells of a column.
  int DepthOf(int column) const { return (is_grouped() ? 1 : 0) + (ListOf(column) < 0 ? 0 : 1); }
  // A column whose cells are all missing can also be read as a column of missing lists.
  bool IsAllMissing(int column) const {
    return (*this)[column].column().missing_cells() == (*this)[column].column().cells();
  }
  // Checks the columns of --group-by and --order-by: they must exist, and have one cell in every
  // row.
  absl::Status CheckGrouping() const;

 private:
  SchemaInfo info_;
  absl::flat_hash_map<std::string, int> index_of_;
  // Keyed by LooseName. The value is -1 where several columns share a key.
  absl::flat_hash_map<std::string, int> loose_index_of_;
  std::vector<std::string> lists_;
  std::vector<int> list_of_column_;
  int64_t steps_;
};

// How many cells Shard::View makes by repeating the column along a list. It is 0 if it makes none.
int64_t CountRepeatedCells(const Schema& schema, const ColumnUse& use);

// Whether the column has text, and ParseBoolean reads every one of its labels.
bool IsBoolean(const ColumnInfo& info);

// Returns the first cell that gave the hint, or null.
const v1::Cell* FindFormatHint(const ColumnInfo& info, FormatHint format_hint);

// Visits the example cells that a ColumnInfo records, such as its least and its first missing one.
void ForEachCell(ColumnInfo& info, absl::FunctionRef<void(v1::Cell&)> visit);

// Merges the descriptions of two parts of a column. The order of merging does not affect the
// result.
void MergeColumnInfo(const ColumnInfo& from, ColumnInfo& into);

// Names a cell in an error, as `row 5, column "x"`. Rows count from 1.
std::string CellName(int64_t row, absl::string_view column);
// The same, preceded by the file and the line if they are known.
std::string CellName(const v1::Cell& cell, absl::string_view column);

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_SCHEMA_H_
