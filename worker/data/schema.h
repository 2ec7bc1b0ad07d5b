#ifndef EMFOLD_WORKER_DATA_SCHEMA_H_
#define EMFOLD_WORKER_DATA_SCHEMA_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "worker/data/column_info.pb.h"

namespace emfold {

// The most distinct spellings that a column's label view holds.
inline constexpr int kMaxCategories = 100'000;
// The most among them that are numbers with a fraction. Such a column is nearly always a
// measurement, and keeping its spellings would cost several times the numbers themselves.
inline constexpr int kMaxFractionalCategories = 4096;

// A whole dataset's columns. Every rank has the same one.
class Schema {
 public:
  Schema(int64_t rows, std::vector<ColumnInfo> columns);

  int64_t rows() const { return rows_; }
  const std::vector<ColumnInfo>& columns() const { return columns_; }
  const ColumnInfo& operator[](int index) const { return columns_[index]; }
  std::vector<std::string> Names() const;

  // The index of a column.
  absl::StatusOr<int> Find(absl::string_view name) const;

  // The same, for a column that `user` will read as numbers: it has no text and no infinity.
  absl::StatusOr<int> FindNumbers(absl::string_view name, absl::string_view user) const;

  // The same, for a column that `user` will read as labels.
  absl::StatusOr<int> FindLabels(absl::string_view name, absl::string_view user) const;

 private:
  int64_t rows_;
  std::vector<ColumnInfo> columns_;
  absl::flat_hash_map<std::string, int> index_of_;
};

// Adds what other rows say of the same column. The result does not depend on the order of merging.
void MergeColumnInfo(const ColumnInfo& from, ColumnInfo& into);

// `row 5, column "x"`, for a row counted from 1.
std::string CellName(int64_t row, absl::string_view column);

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_SCHEMA_H_
