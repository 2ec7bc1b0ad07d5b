#ifndef EMFOLD_SERVER_JOBS_SCHEDULER_H_
#define EMFOLD_SERVER_JOBS_SCHEDULER_H_

#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/store/catalog.h"

namespace emfold {

// A job's work, in steps short enough to take turns.
class Task {
 public:
  virtual ~Task() = default;

  // Runs on the cluster's thread. Returns the outcome after the last step.
  virtual absl::StatusOr<std::optional<JobEnd>> Step() = 0;
};

// Shares out the one thread that may talk to the ranks: jobs take turns, a step each, and errands
// from other threads run between the steps.
class Scheduler {
 public:
  explicit Scheduler(Catalog& catalog) : catalog_(catalog) {}

  // For the cluster's thread. Returns after Stop, when the errands are done.
  void Run();

  // The rest are for any thread.
  void Submit(std::string job, std::unique_ptr<Task> task);
  // Lets go of a job that is still queued, and so of its dataset.
  void Withdraw(const std::string& job);
  void Post(std::function<void()> errand);
  // Posts an errand, and gives its outcome. Not after Stop.
  std::future<absl::Status> Start(std::function<absl::Status()> errand);
  // The same, but waits for it.
  absl::Status Call(absl::FunctionRef<absl::Status()> errand);
  // Fails the unfinished jobs, and any that come later. Errands go on.
  void Drain();
  void Stop();

 private:
  struct Entry {
    std::string job;
    std::unique_ptr<Task> task;
  };

  // Returns whether to carry on.
  bool RunErrandsAndAdmit();
  bool HasWork() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  // Returns whether the job has more steps.
  bool Step(Entry& entry);
  void Fail(const std::string& job, const absl::Status& status);

  Catalog& catalog_;
  // Only the cluster's thread touches these.
  std::deque<Entry> running_;
  absl::Time next_sweep_;

  absl::Mutex mutex_;
  std::deque<Entry> queued_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::function<void()>> errands_ ABSL_GUARDED_BY(mutex_);
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_SCHEDULER_H_
