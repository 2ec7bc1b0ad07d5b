// Tracks which of the catalog's datasets the ranks hold in memory. Jobs and calls get a dataset
// from Acquire, which reloads it if necessary. It is the MemoryBudget's cache: a claim that lacks
// memory evicts the unused datasets, the least recently used first.
//
// A dataset is pinned if it cannot be reloaded, because its upload has no file or its remote files
// have changed. A pinned dataset is never evicted.
#ifndef EMFOLD_SERVER_BACKEND_RESIDENCY_H_
#define EMFOLD_SERVER_BACKEND_RESIDENCY_H_

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/backend/reload.h"
#include "server/cluster/turns.h"
#include "server/metrics/metrics.h"
#include "server/store/catalog/dataset_catalog.h"

namespace emfold {

class Residency final : private MemoryBudget::Cache {
 public:
  // An exclusive lock on a dataset's id or name. The turn alone is not enough, because other work
  // runs between a holder's commands. Take it and destroy it with the turn.
  class Lock {
   public:
    explicit Lock(Residency& residency) : locked_(residency.locked_) {}
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() { locked_.erase(key_); }

    absl::Status Take(const std::string& key, Turn& turn);

   private:
    std::set<std::string>& locked_;
    std::string key_;
  };

  Residency(Cluster& cluster, DatasetCatalog& catalog, Metrics& metrics, Sources sources);
  Residency(const Residency&) = delete;
  Residency& operator=(const Residency&) = delete;
  ~Residency() override;

  const Sources& sources() const { return sources_; }

  // The methods down to Sweep need the turn, and so does dropping the last pointer to a dataset.
  absl::StatusOr<Resident> Acquire(const std::string& id, Turn& turn);
  // The same, but the rows of earlier appends may still be in their parts.
  absl::StatusOr<Resident> AcquireToAppend(const std::string& id, Turn& turn);
  // Loads a dataset ahead of its use, unless that might evict another.
  absl::Status Warm(const v1::Dataset& dataset, Turn& turn);
  // Takes a dataset that has just been loaded.
  void Adopt(const std::string& id, Resident dataset);
  // For an unnamed upload that has no file. It is pinned, but will be removed when its job ends, so
  // it counts as in use and other work waits for its memory. If no job is submitted in time, it
  // counts as any other pinned dataset.
  void KeepForJob(const std::string& id);
  // The bytes of those of these datasets that are in use.
  int64_t BusyBytes(const std::vector<std::string>& ids, int rank) const;
  // As MemoryBudget::NeedOf, for work on these datasets.
  std::optional<MemoryBudget::Need> NeedOf(const absl::Status& refusal,
                                           const std::vector<std::string>& ids) const;
  // The bytes of the columns, such as log x, that earlier models have derived from these datasets.
  RankBytes DerivedBytes(const std::vector<std::string>& ids) const;
  // Whether refused work would fit on an idle service, if its datasets had no `derived` bytes.
  bool WouldFitWithout(const RankBytes& derived, const absl::Status& refusal,
                       const std::vector<std::string>& ids) const;
  // Evicts those of these datasets that have derived columns and are not in use. Returns whether
  // there were any.
  bool ShedDerived(const std::vector<std::string>& ids);
  // Frees the datasets that have left the catalog.
  void Sweep();

  // The rest are safe for any thread.
  absl::StatusOr<std::shared_ptr<const Schema>> SchemaOf(const std::string& id) const;
  void FillInShards(v1::Dataset& dataset) const;
  // Whether new work may start on these datasets. Using a resident dataset takes no claim, so a
  // stream of jobs could starve work that waits for its memory. New work must therefore hold back,
  // once the users from before that wait have gone.
  bool MayUse(const std::vector<std::string>& ids, const MemoryBudget::Claimant& claimant) const;
  // Call it periodically. Unpins the datasets whose files are back, and ends KeepForJob for those
  // whose job has not come.
  void ReviewPins();
  // Refuses a --data-root that does not exist. If a stored dataset needs one, it only warns.
  absl::Status CheckDataRoot() const;
  // Whether any of these is in use. Pinned ones do not count, since they would stay resident
  // anyway.
  bool AnyInUse(const std::vector<std::string>& ids) const;
  // Whether Sweep has anything to do.
  bool NeedsSweep() const { return !RemovedIds().empty(); }

 private:
  struct Entry {
    absl::Time InUseSince() const;

    Resident dataset;
    int64_t last_use = 0;
    // Set by a failed eviction or by KeepForJob.
    bool is_pinned = false;
    // A second pointer, by which KeepForJob makes the dataset count as in use, and the time by
    // which the job must be submitted.
    Resident kept_for_job;
    std::optional<absl::Time> job_due;
    // When each pointer to it was handed out, oldest first.
    std::vector<std::pair<absl::Time, std::weak_ptr<Resident>>> uses;
  };

  int64_t IdleBytes(int rank) const override { return UnusedBytes(rank, /*is_pinned=*/false); }
  int64_t PinnedBytes(int rank) const override { return UnusedBytes(rank, /*is_pinned=*/true); }
  int64_t BytesKeptForJobs(int rank) const override;
  int64_t UnusedBytes(int rank, bool is_pinned) const;
  void ReviewPin(const std::string& id);
  bool EvictOne() override;
  bool Evict(const std::string& id);
  absl::StatusOr<Resident> FindOrReload(const std::string& id, Turn& turn);
  Resident Find(const std::string& id);
  void Drop(const std::string& id);
  std::vector<std::string> RemovedIds() const;

  Cluster& cluster_;
  DatasetCatalog& catalog_;
  Metrics& metrics_;
  const Sources sources_;
  mutable absl::Mutex mutex_;
  std::map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  int64_t uses_ ABSL_GUARDED_BY(mutex_) = 0;
  // The turn guards it.
  std::set<std::string> locked_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_BACKEND_RESIDENCY_H_
