// Rank 0's hold on the datasets that the ranks keep.
#ifndef EMFOLD_WORKER_RUNTIME_RESIDENT_DATASET_H_
#define EMFOLD_WORKER_RUNTIME_RESIDENT_DATASET_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/data/schema.h"
#include "worker/runtime/cluster.h"

namespace emfold {
// A dataset that the ranks hold, until it is dropped.
struct ResidentDataset {
  uint64_t handle = 0;
  std::shared_ptr<const Schema> schema;
  std::vector<v1::ShardSize> shards;
};

// Runs a command that leaves a new shard on every rank.
absl::StatusOr<ResidentDataset> MakeResident(Cluster& cluster, const Command& command);

void DropDataset(Cluster& cluster, uint64_t handle);

// Some of a dataset's observations, resident for as long as the pointer is held. It may be empty.
// Only the cluster's thread may let go of it.
absl::StatusOr<std::shared_ptr<const ResidentDataset>> MakeSubset(Cluster& cluster,
                                                                  const ResidentDataset& source,
                                                                  Command::Subset which);

// A new dataset, as if the files of the two had been joined. Both stay.
absl::StatusOr<ResidentDataset> ConcatenateDatasets(Cluster& cluster, const ResidentDataset& first,
                                                    const ResidentDataset& second);

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_RESIDENT_DATASET_H_
