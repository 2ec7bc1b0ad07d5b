#ifndef EMFOLD_WORKER_INPUT_TABLE_TABLE_BUILDER_H_
#define EMFOLD_WORKER_INPUT_TABLE_TABLE_BUILDER_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "worker/data/encoded.h"
#include "worker/data/schema.h"
#include "worker/input/table/column_builder.h"
#include "worker/input/table/column_choice.h"

namespace emfold {
using ColumnList = google::protobuf::RepeatedPtrField<v1::Column>;

// Collects the rows that one PieceParser reads: a ColumnBuilder for each column, the lengths of the
// lists, and each row's line number for error messages.
class TableBuilder {
 public:
  // Keeps those of `columns` that the options choose. For JSON, `columns` is empty.
  TableBuilder(const ColumnList& columns, v1::ReadOptions options, ReadRules rules = {});
  TableBuilder(const TableBuilder&) = delete;
  TableBuilder& operator=(const TableBuilder&) = delete;

  const v1::ReadOptions& options() const { return options_; }
  const ReadRules& rules() const { return rules_; }
  const ColumnChoice& choice() const { return choice_; }
  int64_t rows() const { return rows_; }
  std::vector<ColumnBuilder>& columns() { return columns_; }

  // Returns the builder for each column of a file or a batch, which may have them in any order and
  // letter case. It is null for a column that is not chosen.
  absl::StatusOr<std::vector<ColumnBuilder*>> Match(const ColumnList& columns);
  // Makes room for about this many more rows.
  void Expect(int64_t rows);
  // Returns the lengths of a list. Finished rows that did not add to it get a missing list.
  Nesting& List(absl::string_view name);
  // Call it after adding the cells of `count` rows. The first starts on `line` of its piece.
  void EndRows(int64_t count, int64_t line);
  // Stops keeping the labels that the rows so far already rule out. It is cheap to call often.
  void ReviewLabels();

  // For JSON, whose columns are discovered one by one.
  void AddColumn(const v1::Column& column);
  // The memory of the lists' lengths and of the line numbers.
  int64_t BytesOfRows() const;
  bool has_lists() const { return !lists_.empty(); }

  // Describes a column. Rows count from 1 within this builder, and lines from 0 within their piece.
  ColumnInfo Describe(int index) const;
  EncodedRows Finish(const Schema& schema) &&;

 private:
  // A row that is not on the line after the previous row. The other rows' lines follow from these.
  struct LineMark {
    int64_t row;
    int64_t line;

    int64_t LineOf(int64_t later_row) const { return line + later_row - row; }
  };

  v1::ReadOptions options_;
  ReadRules rules_;
  ColumnChoice choice_;
  std::vector<ColumnBuilder> columns_;
  absl::flat_hash_map<std::string, Nesting> lists_;
  RowVector<LineMark> line_marks_;
  int64_t rows_ = 0;
  int64_t rows_at_review_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_TABLE_TABLE_BUILDER_H_
