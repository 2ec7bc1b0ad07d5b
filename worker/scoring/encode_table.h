// Loads batches of rows on the calling thread, as an upload would load them on a cluster. The RPC
// ScoreRows and LocalTable use it.
#ifndef EMFOLD_WORKER_SCORING_ENCODE_TABLE_H_
#define EMFOLD_WORKER_SCORING_ENCODE_TABLE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "worker/data/shard.h"
#include "worker/input/table/table_builder.h"

namespace emfold {

// Encoded rows, still in the order in which they were given.
struct DraftTable {
  SchemaInfo schema;
  EncodedRows rows;
};

class TableEncoder {
 public:
  // The options must have passed CheckReadOptions, and must outlive the encoder.
  explicit TableEncoder(const v1::ReadOptions& options) : options_(options) {}

  // Every batch must have the columns of the first.
  absl::Status Add(const v1::Table& batch);
  // Returns a table without columns if no batch was added.
  DraftTable Finish() &&;

 private:
  const v1::ReadOptions& options_;
  std::optional<TableBuilder> builder_;
};

// Groups and sorts the rows into one shard. The schema must have passed ResolveOrdering.
Shard ArrangeTable(const Schema& draft, EncodedRows rows);

// Does a whole load of the table in one call.
absl::StatusOr<Shard> EncodeTable(const v1::Table& table, const v1::ReadOptions& options);

}  // namespace emfold

#endif  // EMFOLD_WORKER_SCORING_ENCODE_TABLE_H_
