// Rank 0's handles on the datasets that the ranks keep in memory, and the commands that make them.
#ifndef EMFOLD_SERVER_CLUSTER_RESIDENT_DATASET_H_
#define EMFOLD_SERVER_CLUSTER_RESIDENT_DATASET_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/cluster/cluster.h"
#include "worker/data/shard.h"

namespace emfold {

class Model;

// The ranks keep a dataset's shards, and its memory stays claimed, for as long as this object
// lives. The destructor runs a command, so only the thread that holds the Turn may destroy it.
class ResidentDataset {
 public:
  ResidentDataset(Cluster& cluster, uint64_t handle, const Reply& made, MemoryBudget::Claim memory,
                  std::string counts);
  ResidentDataset(const ResidentDataset&) = delete;
  ResidentDataset& operator=(const ResidentDataset&) = delete;
  ~ResidentDataset();

  uint64_t handle() const { return handle_; }
  const std::shared_ptr<const Schema>& schema() const { return schema_; }
  const std::vector<v1::ShardSize>& shards() const { return shards_; }
  // In a folded dataset, the column that says how many rows each stands for. Otherwise empty.
  const std::string& counts() const { return counts_; }
  bool is_folded() const { return !counts_.empty(); }
  // Includes the columns that have been derived since the load.
  const RankBytes& claimed_bytes() const { return memory_.bytes(); }
  // The same for one rank, and safe for any thread while a job is using the dataset.
  int64_t ClaimedBytesOn(int rank) const { return memory_.BytesOn(rank); }
  int64_t derived_bytes(int rank) const { return claimed_bytes()[rank] - loaded_bytes_[rank]; }

  // Claims memory for the derived columns that the model needs, which the shards will then cache.
  absl::Status MakeRoomForViews(const Model& model) const;

 private:
  Cluster& cluster_;
  uint64_t handle_;
  std::shared_ptr<const Schema> schema_;
  std::vector<v1::ShardSize> shards_;
  std::string counts_;
  RankBytes loaded_bytes_;
  mutable MemoryBudget::Claim memory_;
  // The derived columns already claimed, by column and scale. A null function stands for Bags.
  mutable std::map<std::pair<std::string, double>, std::set<CellFunction>> derived_;
};

using Resident = std::shared_ptr<const ResidentDataset>;

// Runs a command that leaves a new shard on every rank. `memory` must cover the command's peak.
absl::StatusOr<Resident> MakeResident(Cluster& cluster, Command command, MemoryBudget::Claim memory,
                                      std::string counts = "");

void DropDataset(Cluster& cluster, uint64_t handle);

// Makes a dataset from some of another's observations. It may be empty. A part of a folded dataset
// is folded too.
absl::StatusOr<Resident> MakeSubset(Cluster& cluster, const ResidentDataset& source,
                                    Command::Subset which);

// Makes a dataset with the rows of `first` and then those of `second`, which are unchanged.
absl::StatusOr<Resident> ConcatenateDatasets(Cluster& cluster, const ResidentDataset& first,
                                             const ResidentDataset& second);

}  // namespace emfold

#endif  // EMFOLD_SERVER_CLUSTER_RESIDENT_DATASET_H_
