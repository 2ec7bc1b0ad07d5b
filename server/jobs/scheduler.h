#ifndef EMFOLD_SERVER_JOBS_SCHEDULER_H_
#define EMFOLD_SERVER_JOBS_SCHEDULER_H_

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "server/jobs/turns.h"

namespace emfold {

// Decides which of the unfinished jobs run, and gives each of those a thread on which to take its
// turns. The rest wait, by priority and then by age.
class Scheduler {
 public:
  struct Ticket {
    std::string job;
    int priority = 0;
    absl::Time deadline = absl::InfiniteFuture();
    // As in JobOrder.
    std::vector<std::string> chains;
  };

  // Runs a job until it ends or is interrupted, or until `draining` is set and it has reached a
  // good place to stop. Returns false if the job has to wait for memory.
  using Runner =
      std::function<bool(const std::string& job, Share& share, const std::atomic<bool>& draining)>;

  struct Counts {
    int queued = 0;
    int running = 0;
  };

  Scheduler(Turns& turns, int most_running, Runner runner)
      : turns_(turns), most_running_(most_running), runner_(std::move(runner)) {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() { Drain(absl::ZeroDuration()); }

  // All are for any thread. The first ticket of a chain must be the first to be submitted.
  void Submit(Ticket ticket);
  // For a job that has been ended from outside.
  void Withdraw(const std::string& job);
  // Starts the jobs that have waited long enough for memory.
  void Poll();
  std::vector<std::string> Overdue() const;
  Counts counts() const;

  // Starts no more jobs, gives the running ones this long to stop by themselves, and interrupts the
  // rest. Returns the jobs that have not ended.
  std::vector<std::string> Drain(absl::Duration grace);

 private:
  struct Entry {
    Ticket ticket;
    absl::Time not_before = absl::InfinitePast();
    absl::Duration wait_for_memory;
    // Null unless it is running.
    std::unique_ptr<Share> share;
    std::jthread thread;
  };

  void Admit() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entry* NextToRun() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Run(Entry& entry, Share& share);
  bool IsIdle() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return running_ == 0; }

  Turns& turns_;
  const int most_running_;
  const Runner runner_;
  std::atomic<bool> draining_ = false;
  mutable absl::Mutex mutex_;
  // Oldest first.
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);
  int running_ ABSL_GUARDED_BY(mutex_) = 0;
  // The thread that ended last. Each joins the one before it.
  std::jthread spent_ ABSL_GUARDED_BY(mutex_);
};

// What a call or a job is told when the service is about to stop.
inline absl::Status Stopping() {
  return absl::UnavailableError("the service is stopping; try again when it is back");
}

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_SCHEDULER_H_
