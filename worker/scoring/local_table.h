// A caller's table, presented to a LocalScorer as the shards that an upload of it would give.
//
// Labels, lists and times go through the encoding of an upload. Plain numbers need none, so they
// stay in the caller's memory. If each row is an observation, the table is then read a *window* at
// a time: a shard of a few chunks, as one rank of a large cluster would hold. Results have the same
// bits on any cluster, and so with any windows. Sequences must be grouped and sorted, so their
// table is one window.
#ifndef EMFOLD_WORKER_SCORING_LOCAL_TABLE_H_
#define EMFOLD_WORKER_SCORING_LOCAL_TABLE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "worker/base/thread_pool.h"
#include "worker/data/shard.h"
#include "worker/scoring/number_view.h"

namespace emfold {

struct GivenTable {
  // The names of the columns, without cells.
  v1::Table outline;
  v1::ReadOptions options;
  int64_t rows = 0;
  // One for each column. Its `first` is null if the column is in the batches.
  std::vector<NumberView> views;
  // Serialised v1::Tables, which hold all the rows of the other columns between them.
  std::vector<absl::string_view> batches;
};

class LocalTable {
 public:
  // `is_plain` says of a column whether only its numbers will be read, and no label, spelling or
  // extreme. A window holds about `window_cells`. The viewed cells must outlive the table.
  static absl::StatusOr<LocalTable> Open(const GivenTable& given,
                                         absl::FunctionRef<bool(const std::string&)> is_plain,
                                         int64_t window_cells, ThreadPool& pool);

  const Schema& schema() const { return whole_ != nullptr ? whole_->schema() : *schema_of_shards_; }
  // What was detected about the order of the rows, if anything.
  const std::string& note() const { return note_; }
  int windows() const { return windows_; }

  // Calls `visit` with a window's shard. Threads may call it at once. Each passes the same `room`
  // every time, whose arrays are reused, since new pages would cost more than the copying.
  absl::Status WithWindow(
      int window, EncodedRows& room,
      absl::FunctionRef<absl::Status(const std::shared_ptr<Shard>&)> visit) const;

 private:
  LocalTable() = default;

  absl::Status Describe(const GivenTable& given,
                        absl::FunctionRef<bool(const std::string&)> is_plain, ThreadPool& pool,
                        SchemaInfo& schema);
  void CutIntoWindows(int64_t window_cells);
  OwnChunks ChunksOf(int window) const;
  void CopyViews(Range rows, EncodedRows& into) const;
  void CopyRows(Range rows, EncodedRows& into) const;

  std::shared_ptr<const Schema> schema_;
  // The same, with any optional columns that the table lacks.
  std::shared_ptr<const Schema> schema_of_shards_;
  // For each column of `schema_`, one of these two has the cells.
  std::vector<NumberView> views_;
  EncodedRows encoded_;
  // Replaces the four above if the table holds sequences.
  std::shared_ptr<Shard> whole_;
  std::string note_;
  int windows_ = 1;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_SCORING_LOCAL_TABLE_H_
