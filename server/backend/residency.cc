#include "server/backend/residency.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/time/clock.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/settings/log.h"
#include "proto/cpp/support/text.h"
#include "server/backend/upload_conversion.h"

namespace emfold {
namespace {

// A client submits the job straight after its upload, unless it has a second dataset to upload.
constexpr absl::Duration kTimeToSubmitJob = absl::Seconds(3);
// A job that does not use its dataset for this long may be queued behind those who wait for it.
constexpr absl::Duration kTimeToStartJob = absl::Minutes(1);

}  // namespace

absl::Status Residency::Lock::Take(const std::string& key, Turn& turn) {
  while (!locked_.insert(key).second) EMFOLD_RETURN_IF_ERROR(turn.Rest(absl::Milliseconds(20)));
  key_ = key;
  return absl::OkStatus();
}

Residency::Residency(Cluster& cluster, DatasetCatalog& catalog, Metrics& metrics, Sources sources)
    : cluster_(cluster), catalog_(catalog), metrics_(metrics), sources_(std::move(sources)) {
  cluster_.memory().set_cache(this);
}

Residency::~Residency() { cluster_.memory().set_cache(nullptr); }

Resident Residency::Find(const std::string& id) {
  const absl::MutexLock lock(&mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return nullptr;
  Entry& entry = found->second;
  entry.last_use = ++uses_;
  std::erase_if(entry.uses, [](const auto& use) { return use.second.expired(); });
  const auto use = std::make_shared<Resident>(entry.dataset);
  entry.uses.emplace_back(absl::Now(), use);
  return {use, use->get()};
}

absl::Time Residency::Entry::InUseSince() const {
  const auto oldest =
      std::ranges::find_if(uses, [](const auto& use) { return !use.second.expired(); });
  return oldest == uses.end() ? absl::InfiniteFuture() : oldest->first;
}

bool Residency::MayUse(const std::vector<std::string>& ids,
                       const MemoryBudget::Claimant& claimant) const {
  for (int rank = 0; rank < cluster_.ranks(); ++rank) {
    int64_t evictable = IdleBytes(rank);
    const absl::MutexLock lock(&mutex_);
    for (const std::string& id : std::set(ids.begin(), ids.end())) {
      const auto found = entries_.find(id);
      if (found == entries_.end() || found->second.is_pinned) continue;
      const Entry& entry = found->second;
      const int64_t bytes = entry.dataset->shards()[rank].bytes();
      if (entry.dataset.use_count() == 1) evictable -= entry.dataset->ClaimedBytesOn(rank);
      if (cluster_.memory().WantedSince(claimant, {.rank = rank, .bytes = bytes}, evictable) <
          entry.InUseSince())
        return false;
    }
  }
  return true;
}

absl::StatusOr<Resident> Residency::Acquire(const std::string& id, Turn& turn) {
  Lock loading(*this);
  EMFOLD_RETURN_IF_ERROR(loading.Take(id, turn));
  EMFOLD_ASSIGN_OR_RETURN(Resident found, FindOrReload(id, turn));
  if (found->parts().empty()) return found;
  EMFOLD_ASSIGN_OR_RETURN(Resident joined,
                          JoinParts(cluster_, found->parts(), found->schema()->info()));
  Adopt(id, std::move(joined));
  return Find(id);
}

absl::StatusOr<Resident> Residency::AcquireToAppend(const std::string& id, Turn& turn) {
  Lock loading(*this);
  EMFOLD_RETURN_IF_ERROR(loading.Take(id, turn));
  return FindOrReload(id, turn);
}

absl::StatusOr<Resident> Residency::FindOrReload(const std::string& id, Turn& turn) {
  if (Resident found = Find(id)) return found;
  EMFOLD_ASSIGN_OR_RETURN(const DatasetRecord record, catalog_.RecordOf(id));
  UploadConversion conversion(sources_.directory, record);
  EMFOLD_ASSIGN_OR_RETURN(Resident dataset, Reload(cluster_, record, sources_,
                                                   [&](int part, const ResidentDataset& rows) {
                                                     conversion.Convert(cluster_, part, rows, turn);
                                                   }));
  if (const absl::Status status = conversion.Commit(catalog_, id, *dataset->schema()); !status.ok())
    LogWarning(absl::StrCat(id, " will be parsed again at its next reload: ", status.message()));
  metrics_.CountReload();
  LogInfo(absl::StrCat(id, " reloaded: ", Counted(dataset->schema()->rows(), "row")));
  Adopt(id, std::move(dataset));
  return Find(id);
}

absl::Status Residency::Warm(const v1::Dataset& dataset, Turn& turn) {
  // A load takes up to four times the size of its result.
  const int64_t needed =
      4 * dataset.bytes() / (dataset.read_options().one_sequence() ? 1 : cluster_.ranks());
  const RankBytes claimed = cluster_.memory().claimed();
  for (int rank = 0; rank < cluster_.ranks(); ++rank) {
    if (claimed[rank] + needed > cluster_.memory().limits()[rank]) return absl::OkStatus();
  }
  return Acquire(dataset.id(), turn).status();
}

void Residency::Adopt(const std::string& id, Resident dataset) {
  // As in Drop, any dataset that this replaces is destroyed after the lock is released.
  const absl::MutexLock lock(&mutex_);
  Entry& entry = entries_[id];
  entry.dataset.swap(dataset);
  entry.last_use = ++uses_;
}

void Residency::KeepForJob(const std::string& id) {
  const absl::MutexLock lock(&mutex_);
  Entry& entry = entries_.at(id);
  entry.is_pinned = true;
  entry.kept_for_job = entry.dataset;
  entry.job_due = absl::Now() + kTimeToSubmitJob;
}

void Residency::Drop(const std::string& id) {
  // Declared first so that it is destroyed after the lock is released, since that runs a command.
  Resident dataset;
  const absl::MutexLock lock(&mutex_);
  dataset = std::move(entries_.extract(id).mapped().dataset);
}

std::vector<std::string> Residency::RemovedIds() const {
  std::vector<std::string> held;
  {
    const absl::MutexLock lock(&mutex_);
    for (const auto& [id, entry] : entries_) held.push_back(id);
  }
  std::vector<std::string> known = catalog_.Ids().value_or(held);
  std::ranges::sort(known);
  std::erase_if(held,
                [&known](const std::string& id) { return std::ranges::binary_search(known, id); });
  return held;
}

void Residency::Sweep() {
  for (const std::string& id : RemovedIds()) Drop(id);
}

int64_t Residency::UnusedBytes(int rank, bool is_pinned) const {
  const absl::MutexLock lock(&mutex_);
  int64_t bytes = 0;
  for (const auto& [id, entry] : entries_) {
    if (entry.dataset.use_count() == 1 && entry.is_pinned == is_pinned)
      bytes += entry.dataset->ClaimedBytesOn(rank);
  }
  return bytes;
}

int64_t Residency::BytesKeptForJobs(int rank) const {
  const absl::MutexLock lock(&mutex_);
  int64_t bytes = 0;
  for (const auto& [id, entry] : entries_) {
    if (entry.kept_for_job != nullptr) bytes += entry.dataset->ClaimedBytesOn(rank);
  }
  return bytes;
}

int64_t Residency::BusyBytes(const std::vector<std::string>& ids, int rank) const {
  const absl::MutexLock lock(&mutex_);
  int64_t bytes = 0;
  for (const auto& [id, entry] : entries_) {
    if (entry.dataset.use_count() > 1 && std::ranges::count(ids, id) > 0)
      bytes += entry.dataset->ClaimedBytesOn(rank);
  }
  return bytes;
}

std::optional<MemoryBudget::Need> Residency::NeedOf(const absl::Status& refusal,
                                                    const std::vector<std::string>& ids) const {
  return cluster_.memory().NeedOf(refusal, [&](int rank) { return BusyBytes(ids, rank); });
}

void Residency::ReviewPins() {
  std::vector<std::string> pinned;
  {
    const absl::MutexLock lock(&mutex_);
    for (const auto& [id, entry] : entries_) {
      if (entry.is_pinned) pinned.push_back(id);
    }
  }
  for (const std::string& id : pinned) ReviewPin(id);
}

void Residency::ReviewPin(const std::string& id) {
  // Read this before the record. A job that ends in between also removes the record, so the dataset
  // is not mistaken for one that never had a job.
  const bool has_job = catalog_.IsUsed(id).value_or(true);
  const absl::StatusOr<DatasetRecord> record = catalog_.RecordOf(id);
  if (!record.ok()) return;
  const bool can_reload = CanReload(*record, sources_);
  const absl::MutexLock lock(&mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.is_pinned = !can_reload;
  if (!entry.job_due) return;
  const absl::Time now = absl::Now();
  if (entry.InUseSince() < now) entry.job_due = now + kTimeToSubmitJob;
  const absl::Time deadline = *entry.job_due + (has_job ? kTimeToStartJob : absl::ZeroDuration());
  entry.kept_for_job = now < deadline ? entry.dataset : nullptr;
}

absl::Status Residency::CheckDataRoot() const {
  if (std::error_code error;
      sources_.data_root.empty() || std::filesystem::is_directory(sources_.data_root, error))
    return absl::OkStatus();
  const std::string fault =
      absl::StrCat("--data-root: there is no folder ", Printable(sources_.data_root.string()));
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<std::string> ids, catalog_.Ids());
  for (const std::string& id : ids) {
    const DatasetRecord record = catalog_.RecordOf(id).value_or(DatasetRecord());
    if (std::ranges::any_of(record.parts(), &DatasetPart::files_size)) {
      LogWarning(fault + "; the jobs that need its files wait for it");
      return absl::OkStatus();
    }
  }
  return BadInput(fault, "; make it, or name another");
}

bool Residency::EvictOne() {
  std::vector<std::pair<int64_t, std::string>> idle;
  {
    const absl::MutexLock lock(&mutex_);
    for (const auto& [id, entry] : entries_) {
      if (entry.dataset.use_count() == 1) idle.emplace_back(entry.last_use, id);
    }
  }
  std::ranges::sort(idle);
  return std::ranges::any_of(idle, [this](const auto& each) { return Evict(each.second); });
}

bool Residency::Evict(const std::string& id) {
  const absl::StatusOr<DatasetRecord> record = catalog_.RecordOf(id);
  if (record.ok() ? !CanReload(*record, sources_) : !absl::IsNotFound(record.status())) {
    const absl::MutexLock lock(&mutex_);
    entries_[id].is_pinned = true;
    return false;
  }
  Drop(id);
  if (record.ok()) {
    metrics_.CountEviction();
    LogInfo(absl::StrCat(id, " evicted, to make room"));
  }
  return true;
}

RankBytes Residency::DerivedBytes(const std::vector<std::string>& ids) const {
  RankBytes bytes(cluster_.ranks());
  const absl::MutexLock lock(&mutex_);
  for (const auto& [id, entry] : entries_) {
    if (std::ranges::count(ids, id) == 0) continue;
    for (int rank = 0; rank < cluster_.ranks(); ++rank)
      bytes[rank] += entry.dataset->derived_bytes(rank);
  }
  return bytes;
}

bool Residency::WouldFitWithout(const RankBytes& derived, const absl::Status& refusal,
                                const std::vector<std::string>& ids) const {
  const auto shared_bytes = [&](int rank) { return BusyBytes(ids, rank) - derived[rank]; };
  return cluster_.memory().NeedOf(refusal, shared_bytes).has_value();
}

bool Residency::AnyInUse(const std::vector<std::string>& ids) const {
  const absl::MutexLock lock(&mutex_);
  return std::ranges::any_of(entries_, [&ids](const auto& each) {
    const auto& [id, entry] = each;
    return !entry.is_pinned && entry.dataset.use_count() > 1 && std::ranges::count(ids, id) > 0;
  });
}

bool Residency::ShedDerived(const std::vector<std::string>& ids) {
  const auto shed = [this](const std::string& id) {
    return std::ranges::max(DerivedBytes({id})) > 0 && !AnyInUse({id}) && Evict(id);
  };
  return std::ranges::count_if(ids, shed) > 0;
}

absl::StatusOr<std::shared_ptr<const Schema>> Residency::SchemaOf(const std::string& id) const {
  {
    const absl::MutexLock lock(&mutex_);
    if (const auto found = entries_.find(id); found != entries_.end())
      return found->second.dataset->schema();
  }
  EMFOLD_ASSIGN_OR_RETURN(DatasetRecord record, catalog_.RecordOf(id));
  return std::make_shared<const Schema>(std::move(*record.mutable_schema()));
}

void Residency::FillInShards(v1::Dataset& dataset) const {
  const absl::MutexLock lock(&mutex_);
  if (const auto found = entries_.find(dataset.id()); found != entries_.end()) {
    const std::vector<v1::ShardSize>& shards = found->second.dataset->shards();
    dataset.mutable_shards()->Assign(shards.begin(), shards.end());
  }
}

}  // namespace emfold
