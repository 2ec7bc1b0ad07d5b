#include "server/jobs/scheduler.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "proto/support/job_state.h"
#include "spdlog/spdlog.h"
#include "worker/base/out_of_memory.h"

namespace emfold {
namespace {

// Each running job keeps a model and working memory on every rank.
constexpr size_t kMostRunning = 8;

constexpr absl::Duration kUnusedUploadLife = absl::Minutes(10);
constexpr absl::Duration kSweepInterval = absl::Minutes(1);

}  // namespace

void Scheduler::Run() {
  while (RunErrandsAndAdmit()) {
    if (absl::Now() >= next_sweep_) {
      catalog_.RemoveUnusedUploads(absl::Now() - kUnusedUploadLife);
      next_sweep_ = absl::Now() + kSweepInterval;
    }
    if (running_.empty()) continue;
    Entry entry = std::move(running_.front());
    running_.pop_front();
    if (Step(entry)) running_.push_back(std::move(entry));
  }
}

bool Scheduler::RunErrandsAndAdmit() {
  std::deque<std::function<void()>> errands;
  bool draining = false;
  bool stopping = false;
  {
    const absl::MutexLock lock(&mutex_);
    if (running_.empty()) {
      mutex_.AwaitWithTimeout(absl::Condition(this, &Scheduler::HasWork), kSweepInterval);
    }
    errands.swap(errands_);
    stopping = stopping_;
    draining = draining_ || stopping_;
    for (; !queued_.empty() && (draining || running_.size() < kMostRunning); queued_.pop_front()) {
      running_.push_back(std::move(queued_.front()));
    }
  }
  for (const std::function<void()>& errand : errands) errand();
  for (; draining && !running_.empty(); running_.pop_front()) {
    Fail(running_.front().job,
         absl::UnavailableError("the service stopped before the job finished; submit it again"));
  }
  return !stopping;
}

bool Scheduler::HasWork() const { return stopping_ || !errands_.empty() || !queued_.empty(); }

bool Scheduler::Step(Entry& entry) {
  if (!catalog_.KeepRunning(entry.job)) return false;
  absl::StatusOr<std::optional<JobEnd>> stepped =
      CatchOutOfMemory([&entry] { return entry.task->Step(); });
  if (!stepped.ok()) {
    Fail(entry.job, stepped.status());
    return false;
  }
  std::optional<JobEnd>& end = *stepped;
  if (!end) return true;
  end->job.set_state(v1::JOB_STATE_SUCCEEDED);
  const absl::StatusOr<v1::Job> job = catalog_.FinishJob(entry.job, *std::move(end));
  if (job.ok()) spdlog::info("{} {}", entry.job, NameOf(job->state()));
  return false;
}

void Scheduler::Fail(const std::string& job, const absl::Status& status) {
  JobEnd end;
  end.job.set_state(v1::JOB_STATE_FAILED);
  *end.job.mutable_error() = ToError(status);
  spdlog::info("{} failed: {}", job, end.job.error().message());
  catalog_.FinishJob(job, std::move(end)).IgnoreError();
}

void Scheduler::Submit(std::string job, std::unique_ptr<Task> task) {
  const absl::MutexLock lock(&mutex_);
  queued_.push_back({.job = std::move(job), .task = std::move(task)});
}

void Scheduler::Withdraw(const std::string& job) {
  // Outlives the lock, because letting a dataset go posts an errand.
  std::unique_ptr<Task> task;
  const absl::MutexLock lock(&mutex_);
  if (const auto found = std::ranges::find(queued_, job, &Entry::job); found != queued_.end()) {
    task = std::move(found->task);
    queued_.erase(found);
  }
}

void Scheduler::Post(std::function<void()> errand) {
  const absl::MutexLock lock(&mutex_);
  errands_.push_back(std::move(errand));
}

std::future<absl::Status> Scheduler::Start(std::function<absl::Status()> errand) {
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> future = outcome->get_future();
  Post([outcome, errand = std::move(errand)] {
    outcome->set_value(CatchOutOfMemory(std::cref(errand)));
  });
  return future;
}

absl::Status Scheduler::Call(absl::FunctionRef<absl::Status()> errand) {
  return Start(errand).get();
}

void Scheduler::Drain() {
  const absl::MutexLock lock(&mutex_);
  draining_ = true;
}

void Scheduler::Stop() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = true;
}

}  // namespace emfold
