// Rank 0's side of a load. Pieces are parsed wherever they land; then, with the totals and the
// types known, one exchange settles the rows on their owners.
#ifndef EMFOLD_WORKER_RUNTIME_LOAD_H_
#define EMFOLD_WORKER_RUNTIME_LOAD_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/data/json_columns.h"
#include "worker/data/schema.h"
#include "worker/data/splitter.h"
#include "worker/runtime/cluster.h"

namespace emfold {

// A dataset that the ranks hold, until it is dropped.
struct ResidentDataset {
  uint64_t handle = 0;
  std::shared_ptr<const Schema> schema;
  std::vector<v1::ShardSize> shards;
};

void DropDataset(Cluster& cluster, uint64_t handle);

// Some of a dataset's observations, resident for as long as the pointer is held. It may be empty.
// Only the cluster's thread may let go of it.
absl::StatusOr<std::shared_ptr<const ResidentDataset>> MakeSubset(Cluster& cluster,
                                                                  const ResidentDataset& source,
                                                                  Command::Subset which);

// A new dataset, as if the files of the two had been joined. Both stay.
absl::StatusOr<ResidentDataset> ConcatenateDatasets(Cluster& cluster, const ResidentDataset& first,
                                                    const ResidentDataset& second);

class Load {
 public:
  // The splitter must have made its first piece, or have finished.
  Load(Cluster& cluster, const Splitter& splitter, v1::ReadOptions options);
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;
  // Frees what the ranks hold, unless Finish succeeded.
  ~Load();

  // The next pieces from a Splitter: none empty, and no more than there are ranks.
  absl::Status Parse(std::vector<std::string> pieces);

  absl::StatusOr<ResidentDataset> Finish();

 private:
  Command NewCommand() const;

  Cluster& cluster_;
  uint64_t handle_;
  absl::Status opened_;
  bool finished_ = false;
  v1::ReadOptions options_;
  JsonColumns json_columns_;
  Command::Pieces pieces_;
  int64_t rows_ = 0;
  int64_t json_cells_ = 0;
  int64_t lines_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_LOAD_H_
