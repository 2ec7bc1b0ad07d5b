#ifndef EMFOLD_WORKER_DATA_TABLE_BUILDER_H_
#define EMFOLD_WORKER_DATA_TABLE_BUILDER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/data/column_builder.h"
#include "worker/data/shard.h"

namespace emfold {

// How far a piece was read. After an error, the counts lead to the record at fault.
struct PieceOutcome {
  int64_t rows = 0;
  int64_t lines = 0;
  absl::Status status;
};

// Encodes the rows that land on one rank during a load.
class TableBuilder {
 public:
  TableBuilder(std::span<const std::string> column_names, v1::ReadOptions options);

  // Adds a piece from CsvSplitter. After an error the builder is of no further use.
  PieceOutcome AddCsv(std::string piece);

  std::vector<ColumnBuilder>& columns() { return columns_; }

 private:
  absl::Status AddRow(std::span<const absl::string_view> cells);

  std::vector<ColumnBuilder> columns_;
  v1::ReadOptions options_;
};

// Encodes a table that came in one message as a whole dataset.
absl::StatusOr<Shard> EncodeTable(const v1::Table& table, const v1::ReadOptions& options);

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_TABLE_BUILDER_H_
