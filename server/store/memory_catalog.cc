#include "server/store/memory_catalog.h"

#include <algorithm>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "proto/support/job_state.h"
#include "server/store/collection.h"
#include "server/store/stamps.h"

namespace emfold {
namespace {

struct StoredJob {
  v1::Job info;
  std::vector<v1::JobEvent> events;
  std::shared_ptr<const ScoreFile> scores;
};

std::vector<std::string> DatasetsOf(const v1::Job& job) {
  if (job.validation_dataset().empty()) return {job.dataset()};
  return {job.dataset(), job.validation_dataset()};
}

class MemoryCatalog final : public Catalog {
 public:
  explicit MemoryCatalog(JobObserver observer) : observer_(std::move(observer)) {}

  absl::Status AddDataset(StoredDataset dataset, bool replace) override {
    const absl::MutexLock lock(&mutex_);
    const std::string name = dataset.info.name();
    if (const StoredDataset* old = datasets_.FindOrNull(name)) {
      if (!replace) return NameTaken(name);
      datasets_.Remove(*old, name);
    }
    datasets_.Add(std::move(dataset), name);
    return absl::OkStatus();
  }

  absl::Status SucceedDataset(const std::string& id, StoredDataset dataset) override {
    const absl::MutexLock lock(&mutex_);
    const std::string name = dataset.info.name();
    const StoredDataset* old = datasets_.FindOrNull(id);
    if (old == nullptr)
      return absl::AbortedError(
          absl::StrCat("dataset ", Quoted(name), " was replaced or deleted meanwhile; try again"));
    datasets_.Remove(*old, name);
    datasets_.Add(std::move(dataset), name);
    return absl::OkStatus();
  }

  absl::StatusOr<StoredDataset> FindDataset(const std::string& dataset) override {
    const absl::MutexLock lock(&mutex_);
    EMFOLD_ASSIGN_OR_RETURN(const StoredDataset* found, datasets_.Find(dataset));
    return *found;
  }

  absl::StatusOr<Page<v1::Dataset>> ListDatasets(const PageRequest& page) override {
    const absl::MutexLock lock(&mutex_);
    return datasets_.List(page);
  }

  absl::Status RemoveDataset(const std::string& dataset) override {
    const absl::MutexLock lock(&mutex_);
    EMFOLD_ASSIGN_OR_RETURN(const StoredDataset* found, datasets_.Find(dataset));
    if (unfinished_jobs_on_.contains(found->info.id())) {
      return absl::FailedPreconditionError(absl::StrCat(
          "dataset ", Quoted(dataset), " is in use; wait for its jobs, or cancel them"));
    }
    datasets_.Remove(*found, found->info.name());
    return absl::OkStatus();
  }

  void RemoveUnusedUploads(absl::Time made_before) override {
    const absl::MutexLock lock(&mutex_);
    std::vector<std::string> old;
    for (const auto& [number, dataset] : datasets_.entries()) {
      if (absl::FromUnixSeconds(dataset.info.create_time().seconds()) < made_before) {
        old.push_back(dataset.info.id());
      }
    }
    for (const std::string& id : old) RemoveIfUnnamedAndIdle(id);
  }

  absl::Status AddModel(StoredModel model) override {
    const absl::MutexLock lock(&mutex_);
    KeepModel(std::move(model));
    return absl::OkStatus();
  }

  absl::StatusOr<StoredModel> FindModel(const std::string& model) override {
    const absl::MutexLock lock(&mutex_);
    EMFOLD_ASSIGN_OR_RETURN(const StoredModel* found, models_.Find(model));
    return *found;
  }

  absl::StatusOr<Page<v1::Model>> ListModels(const PageRequest& page) override {
    const absl::MutexLock lock(&mutex_);
    return models_.List(page);
  }

  absl::Status RemoveModel(const std::string& model) override {
    const absl::MutexLock lock(&mutex_);
    EMFOLD_ASSIGN_OR_RETURN(const StoredModel* found, models_.Find(model));
    models_.Remove(*found, found->info.name());
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Job> AddJob(v1::Job job) override {
    const absl::MutexLock lock(&mutex_);
    if (!job.request_id().empty()) {
      const auto [first, is_new] = job_of_request_.try_emplace(job.request_id(), job.id());
      if (!is_new) return jobs_.FindOrNull(first->second)->info;
    }
    for (const std::string& dataset : DatasetsOf(job)) ++unfinished_jobs_on_[dataset];
    StoredJob& added = jobs_.Add({.info = std::move(job)}, "");
    *added.info.mutable_create_time() = Now();
    Move(added, v1::JOB_STATE_QUEUED);
    return added.info;
  }

  std::optional<v1::Job> FindRequest(const std::string& request_id) override {
    const absl::MutexLock lock(&mutex_);
    const auto found = job_of_request_.find(request_id);
    if (found == job_of_request_.end()) return std::nullopt;
    return jobs_.FindOrNull(found->second)->info;
  }

  absl::StatusOr<v1::Job> FindJob(const std::string& job) override {
    const absl::MutexLock lock(&mutex_);
    EMFOLD_ASSIGN_OR_RETURN(const StoredJob* found, jobs_.Find(job));
    return found->info;
  }

  absl::StatusOr<Page<v1::Job>> ListJobs(const PageRequest& page) override {
    const absl::MutexLock lock(&mutex_);
    return jobs_.List(page);
  }

  absl::Status RemoveJob(const std::string& job) override {
    const absl::MutexLock lock(&mutex_);
    EMFOLD_ASSIGN_OR_RETURN(const StoredJob* found, jobs_.Find(job));
    if (!IsFinished(found->info.state())) {
      return absl::FailedPreconditionError(absl::StrCat(job, " has not finished; cancel it first"));
    }
    observer_(found->info.state(), v1::JOB_STATE_UNSPECIFIED);
    job_of_request_.erase(found->info.request_id());
    jobs_.Remove(*found, "");
    return absl::OkStatus();
  }

  bool KeepRunning(const std::string& job) override {
    const absl::MutexLock lock(&mutex_);
    StoredJob* found = FindUnfinished(job);
    if (found != nullptr && found->info.state() == v1::JOB_STATE_QUEUED) {
      *found->info.mutable_start_time() = Now();
      Move(*found, v1::JOB_STATE_RUNNING);
    }
    return found != nullptr;
  }

  void RecordProgress(const std::string& job, const v1::FitProgress& progress) override {
    const absl::MutexLock lock(&mutex_);
    if (StoredJob* found = FindUnfinished(job)) {
      *found->info.mutable_progress() = progress;
      *NewEvent(*found).mutable_progress() = progress;
    }
  }

  absl::StatusOr<v1::Job> FinishJob(const std::string& job, JobEnd end) override {
    const absl::MutexLock lock(&mutex_);
    EMFOLD_ASSIGN_OR_RETURN(StoredJob * found, jobs_.Find(job));
    if (IsFinished(found->info.state())) return found->info;
    if (end.model) KeepModel(*std::move(end.model));
    found->scores = std::move(end.scores);
    const v1::JobState state = end.job.state();
    end.job.clear_state();
    found->info.MergeFrom(end.job);
    *found->info.mutable_end_time() = Now();
    Move(*found, state);
    for (const std::string& dataset : DatasetsOf(found->info)) {
      if (--unfinished_jobs_on_[dataset] == 0) unfinished_jobs_on_.erase(dataset);
      RemoveIfUnnamedAndIdle(dataset);
    }
    return found->info;
  }

  absl::StatusOr<News> EventsAfter(const std::string& job, int64_t sequence,
                                   absl::Duration patience) override {
    const absl::Time deadline = absl::Now() + patience;
    const absl::MutexLock lock(&mutex_);
    for (bool timed_out = false;; timed_out = changed_.WaitWithDeadline(&mutex_, deadline)) {
      EMFOLD_ASSIGN_OR_RETURN(const StoredJob* found, jobs_.Find(job));
      const std::vector<v1::JobEvent>& events = found->events;
      News news = {.events = {events.begin() + std::clamp<int64_t>(sequence, 0, std::ssize(events)),
                              events.end()},
                   .finished = IsFinished(found->info.state())};
      if (timed_out || news.finished || !news.events.empty()) return news;
    }
  }

  std::shared_ptr<const ScoreFile> ScoresOf(const std::string& job) override {
    const absl::MutexLock lock(&mutex_);
    const StoredJob* found = jobs_.FindOrNull(job);
    return found == nullptr ? nullptr : found->scores;
  }

 private:
  void KeepModel(StoredModel model) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const std::string name = model.info.name();
    if (StoredModel* old = models_.FindOrNull(name)) old->info.clear_name();
    models_.Add(std::move(model), name);
  }

  void RemoveIfUnnamedAndIdle(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const StoredDataset* dataset = datasets_.FindOrNull(id);
    if (dataset != nullptr && dataset->info.name().empty() && !unfinished_jobs_on_.contains(id)) {
      datasets_.Remove(*dataset, "");
    }
  }

  StoredJob* FindUnfinished(const std::string& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    StoredJob* found = jobs_.FindOrNull(job);
    return found == nullptr || IsFinished(found->info.state()) ? nullptr : found;
  }

  void Move(StoredJob& job, v1::JobState state) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    observer_(job.info.state(), state);
    job.info.set_state(state);
    *NewEvent(job).mutable_job() = job.info;
  }

  v1::JobEvent& NewEvent(StoredJob& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    v1::JobEvent& event = job.events.emplace_back();
    event.set_sequence(std::ssize(job.events));
    *event.mutable_time() = Now();
    changed_.SignalAll();
    return event;
  }

  const JobObserver observer_;
  absl::Mutex mutex_;
  absl::CondVar changed_;
  Collection<StoredDataset> datasets_ ABSL_GUARDED_BY(mutex_){
      "dataset",
      "`emfold datasets` lists them, and one with no name lasts only as long as its job"};
  Collection<StoredModel> models_ ABSL_GUARDED_BY(mutex_){"model", "`emfold models` lists them"};
  Collection<StoredJob> jobs_ ABSL_GUARDED_BY(mutex_){"job", "`emfold jobs` lists them"};
  absl::flat_hash_map<std::string, std::string> job_of_request_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, int> unfinished_jobs_on_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Catalog> MakeMemoryCatalog(JobObserver observer) {
  return std::make_unique<MemoryCatalog>(std::move(observer));
}

absl::Status NameTaken(const std::string& name) {
  return absl::AlreadyExistsError(absl::StrCat("there is already a dataset named ", Quoted(name),
                                               "; choose another name, or pass --replace"));
}

}  // namespace emfold
