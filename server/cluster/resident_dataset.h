// Rank 0's handles on the datasets that the ranks keep in memory, and the commands that make them.
#ifndef EMFOLD_SERVER_CLUSTER_RESIDENT_DATASET_H_
#define EMFOLD_SERVER_CLUSTER_RESIDENT_DATASET_H_

#include <map>
#include <memory>
#include <set>
#include <span>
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
  // The rows of an append, still in their parts. No command can use it: see JoinParts.
  ResidentDataset(Cluster& cluster, SchemaInfo whole,
                  std::vector<std::shared_ptr<const ResidentDataset>> parts);
  ResidentDataset(const ResidentDataset&) = delete;
  ResidentDataset& operator=(const ResidentDataset&) = delete;
  ~ResidentDataset();

  uint64_t handle() const { return handle_; }
  const std::shared_ptr<const Schema>& schema() const { return schema_; }
  const std::vector<v1::ShardSize>& shards() const { return shards_; }
  // Empty unless the rows are still in their parts.
  const std::vector<std::shared_ptr<const ResidentDataset>>& parts() const { return parts_; }
  // In a folded dataset, the column that says how many rows each stands for. Otherwise empty.
  const std::string& counts() const { return counts_; }
  bool is_folded() const { return !counts_.empty(); }
  // Includes the columns that have been derived since the load.
  // Safe for any thread.
  int64_t ClaimedBytesOn(int rank) const;
  int64_t derived_bytes(int rank) const { return ClaimedBytesOn(rank) - loaded_bytes_[rank]; }

  // Claims memory for the derived columns that the model needs, which the shards will then cache.
  absl::Status MakeRoomForViews(const Model& model) const;
  // Like MakeSubset, but everyone who asks for the same subset while it lives gets the one copy.
  absl::StatusOr<std::shared_ptr<const ResidentDataset>> ShareSubset(
      const Command::Subset& which) const;

 private:
  Cluster& cluster_;
  uint64_t handle_ = 0;
  std::vector<std::shared_ptr<const ResidentDataset>> parts_;
  std::shared_ptr<const Schema> schema_;
  std::vector<v1::ShardSize> shards_;
  std::string counts_;
  RankBytes loaded_bytes_;
  mutable MemoryBudget::Claim memory_;
  // The derived columns already claimed, by column and scale. A null function stands for Bags.
  mutable std::map<std::pair<std::string, double>, std::set<CellFunction>> derived_;
  // By the serialised command.
  mutable std::map<std::string, std::weak_ptr<const ResidentDataset>> shared_subsets_;
};

using Resident = std::shared_ptr<const ResidentDataset>;

// Runs a command that leaves a new shard on every rank. `memory` must cover the command's peak.
absl::StatusOr<Resident> MakeResident(Cluster& cluster, Command command, MemoryBudget::Claim memory,
                                      std::string counts = "");

// For a cluster of one rank.
absl::StatusOr<Resident> MakeResident(Cluster& cluster, Shard shard, MemoryBudget::Claim memory);

void DropDataset(Cluster& cluster, uint64_t handle);

// Makes a dataset from some of another's observations. It may be empty. A part of a folded dataset
// is folded too.
absl::StatusOr<Resident> MakeSubset(Cluster& cluster, const ResidentDataset& source,
                                    Command::Subset which);

// Makes a dataset with the rows of `first` and then those of `second`. If the schemas tell all that
// is to be known of it, the rows stay in their parts until AreDueToJoin, so an append costs only
// its own. Even then it is refused if they could not be joined.
absl::StatusOr<Resident> AppendDataset(Cluster& cluster, const Resident& first, Resident second);

// Whether the later parts have grown too large to be left apart from the first. Each has a schema
// of its own, so many small ones can outweigh their rows. As the bound grows with the first part,
// all the joins together copy each row only a few times.
bool AreDueToJoin(Cluster& cluster, std::span<const Resident> parts);

// Copies the parts' rows into one dataset. `whole` is the result of ConcatenateSchemas.
absl::StatusOr<Resident> JoinParts(Cluster& cluster, std::span<const Resident> parts,
                                   SchemaInfo whole);

}  // namespace emfold

#endif  // EMFOLD_SERVER_CLUSTER_RESIDENT_DATASET_H_
