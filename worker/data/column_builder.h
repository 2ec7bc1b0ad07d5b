#ifndef EMFOLD_WORKER_DATA_COLUMN_BUILDER_H_
#define EMFOLD_WORKER_DATA_COLUMN_BUILDER_H_

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "worker/data/shard.h"

namespace emfold {

// Encodes the cells of one column that land on one rank, before the other ranks' cells are known.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(const std::string& name);

  absl::Status Add(absl::string_view cell, const v1::ReadOptions& options);

  // `dataset_row` turns a position among this builder's cells into one in the dataset; both count
  // from 0.
  ColumnInfo Describe(absl::FunctionRef<int64_t(int64_t)> dataset_row) const;

  // The views that the whole column turned out to have, with the whole column's codes.
  EncodedColumn Finish(const ColumnInfo& whole) &&;

 private:
  void AddMissing();
  void AddLabel(absl::string_view cell, double number);
  void Locate(absl::string_view cell, v1::Cell& place) const;

  v1::Column column_;
  EncodedColumn encoded_;
  absl::flat_hash_map<std::string, uint32_t> code_of_;
  int64_t rows_ = 0;
  int fractional_labels_ = 0;
  bool keeps_labels_ = true;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_COLUMN_BUILDER_H_
