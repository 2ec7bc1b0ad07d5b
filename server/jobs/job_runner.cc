#include "server/jobs/job_runner.h"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/settings/log.h"
#include "proto/cpp/support/text.h"
#include "server/jobs/fit_task.h"
#include "server/jobs/score_task.h"
#include "server/jobs/update_task.h"
#include "server/store/catalog/stamps.h"
#include "server/store/files/score_file.h"
#include "worker/base/memory.h"
#include "worker/base/out_of_memory.h"

namespace emfold {
namespace {

// A checkpoint is due when the job's own turns have taken this many times what the last one cost,
// and no sooner than a second after it.
constexpr double kWorkPerCheckpointCost = 100;
constexpr double kMinSecondsBetweenCheckpoints = 1;

// A job that waits keeps a finished result up to this size. A larger one is worked out again.
constexpr int64_t kMaxBytesKeptWhileWaiting = 500'000;

using Outcome = Scheduler::Outcome;

JobEnd FailureOf(const absl::Status& why) {
  JobEnd end;
  end.job.set_state(v1::JOB_STATE_FAILED);
  *end.job.mutable_error() = ToError(why);
  return end;
}

absl::StatusOr<v1::Job> Finish(JobCatalog& jobs, const std::string& id, const JobEnd& end) {
  EMFOLD_ASSIGN_OR_RETURN(v1::Job job, jobs.Finish(id, end));
  if (job.state() == end.job.state())
    LogInfo(absl::StrCat(NameOf(job.state()), job.has_error() ? ": " : "", job.error().message()),
            id);
  return job;
}

void AddWarnings(const JobDefinition& definition, v1::Job& outcome) {
  for (const std::string& warning : definition.warnings()) {
    if (outcome.has_fit()) outcome.mutable_fit()->add_warnings(warning);
    if (outcome.has_score()) outcome.mutable_score()->add_warnings(warning);
    if (outcome.has_update()) outcome.mutable_update()->add_warnings(warning);
  }
}

// The state of one call to RunJob.
class JobRun {
 public:
  JobRun(const Backend& backend, const std::string& id, Scheduler::Lease& lease)
      : backend_(backend),
        jobs_(backend.catalog.jobs()),
        id_(id),
        lease_(lease),
        share_(lease.share),
        result_claim_(backend.cluster.memory(), MemoryBudget::Claim::Holder::kCall) {}

  Outcome Run() {
    const absl::Status status = WorkWithinMemory();
    reservation_ = nullptr;
    Outcome outcome = DecideOutcome(status);
    backend_.metrics.EndFit(id_);
    RemoveLeftovers();
    FreeRemovedDatasets(backend_);
    return outcome;
  }

 private:
  // Whenever other work has the memory, the job frees its own, waits, and resumes from its
  // checkpoint. A trial must not hold up the next trial, so it returns with `has_memory_` set
  // instead.
  absl::Status WorkWithinMemory() {
    while (true) {
      EMFOLD_ASSIGN_OR_RETURN(job_, jobs_.Find(id_));
      absl::Status status = Attempt();
      if (has_memory_ == nullptr || lease_.is_trial) return status;
      EMFOLD_RETURN_IF_ERROR(share_.AwaitUntil(std::exchange(has_memory_, nullptr)));
      NoteWait("");
    }
  }

  absl::Status Attempt() {
    const std::vector<std::string> datasets = {job_.dataset(), job_.validation_dataset(),
                                               job_.future_dataset()};
    const auto may_use = [&residency = backend_.residency, datasets, claimant = share_.claimant()] {
      return residency.MayUse(datasets, claimant);
    };
    Turn turn(share_);
    if (!may_use()) {
      NoteWait("memory: earlier work needs that of its dataset");
      has_memory_ = may_use;
      return absl::OkStatus();
    }
    holds_memory_since_ = absl::Now();
    const RankBytes derived = backend_.residency.DerivedBytes(datasets);
    absl::Status status = CatchOutOfMemory([&] { return Work(turn); });
    if (const auto need = backend_.residency.NeedOf(status, datasets)) {
      WaitFor(RaiseToLargestNeed(*need));
      // The need includes the job's datasets, and so shrinks if other work brings them in.
      if (Residency& residency = backend_.residency; !residency.AnyInUse(datasets)) {
        has_memory_ = [has_memory = std::move(has_memory_), &residency, datasets] {
          return has_memory() || residency.AnyInUse(datasets);
        };
      }
    } else if (!end_ && backend_.residency.WouldFitWithout(derived, status, datasets)) {
      WaitToShedDerived(datasets);
    }
    return status;
  }

  // Columns that other models have derived can be freed only by evicting the dataset, which the
  // next attempt reloads.
  void WaitToShedDerived(const std::vector<std::string>& datasets) {
    Residency& residency = backend_.residency;
    if (!residency.ShedDerived(datasets) && !residency.AnyInUse(datasets)) return;
    NoteWait("memory: other models have derived columns of its dataset");
    has_memory_ = [&residency, datasets] { return !residency.AnyInUse(datasets); };
  }

  // Starting again with less than the job's largest need so far would only repeat that refusal.
  MemoryBudget::Need RaiseToLargestNeed(MemoryBudget::Need need) {
    int64_t& largest = max_needed_[need.rank];
    if (!backend_.cluster.memory().FitsAlone({.rank = need.rank, .bytes = largest})) largest = 0;
    largest = std::max(largest, need.bytes + need.shared_bytes);
    need.bytes = largest - need.shared_bytes;
    return need;
  }

  void WaitFor(const MemoryBudget::Need& need) {
    if (result_claim_.bytes()[0] > kMaxBytesKeptWhileWaiting) end_.reset();
    result_claim_.ShrinkTo(RankBytes(backend_.cluster.ranks()));
    NoteWait(absl::StrCat("memory: ", FormatBytes(static_cast<double>(need.bytes)), " on rank ",
                          need.rank));
    MemoryBudget& budget = backend_.cluster.memory();
    if (!lease_.is_trial) {
      reservation_ = std::make_unique<MemoryBudget::Reservation>(budget, share_.claimant(), need);
      has_memory_ = [this] { return reservation_->IsDue(); };
      return;
    }
    // A job without a slot reserves nothing, since it might not use the room for a long time. It
    // looks for room as a newcomer would.
    reservation_ = nullptr;
    has_memory_ = [&budget, priority = job_.priority(), need] {
      return MemoryBudget::Reservation(budget, {.priority = priority, .arrival = absl::Now()}, need)
          .IsDue();
    };
  }

  // Decides what the Scheduler is told, and records the job's end if it has come.
  Outcome DecideOutcome(const absl::Status& status) {
    if (has_memory_ != nullptr) return {.kind = Outcome::Kind::kStopped, .has_memory = has_memory_};
    if (const std::optional<std::string> lack = WhatReloadLacks(status)) {
      NoteWait(*lack);
      return {.kind = Outcome::Kind::kLacksData};
    }
    if (!status.ok() && (absl::IsUnavailable(status) || !share_.interruption().ok())) {
      if (lease_.is_trial && job_.state() == v1::JOB_STATE_RUNNING)
        NoteWait("a place among the running jobs");
      return {.kind = Outcome::Kind::kStopped};
    }
    // A fit whose histograms need too much memory, even on an idle service, succeeds without them.
    if (!end_ || (!status.ok() && !absl::IsResourceExhausted(status))) end_ = FailureOf(status);
    return {.kind = RecordEnd(*end_) ? Outcome::Kind::kEnded : Outcome::Kind::kStopped};
  }

  void NoteWait(const std::string& what) const {
    if (jobs_.NoteWait(id_, what) && !what.empty()) LogInfo("waits for " + what, id_);
  }

  absl::StatusOr<std::unique_ptr<Task>> MakeTask(const JobDefinition& definition, Turn& turn,
                                                 ModelMemory& models) {
    EMFOLD_ASSIGN_OR_RETURN(Resident dataset, backend_.residency.Acquire(job_.dataset(), turn));
    const Assignment assignment = {.backend = backend_,
                                   .job = job_,
                                   .definition = definition,
                                   .turn = turn,
                                   .dataset = std::move(dataset),
                                   .models = models};
    if (definition.has_fit()) return MakeFitTask(assignment);
    return definition.has_update() ? MakeUpdateTask(assignment) : MakeScoreTask(assignment);
  }

  absl::Status Work(Turn& turn) {
    EMFOLD_ASSIGN_OR_RETURN(const JobDefinition definition, jobs_.DefinitionOf(id_));
    if (!end_) {
      EMFOLD_ASSIGN_OR_RETURN(end_, RunTask(definition, turn));
      end_->job.set_state(v1::JOB_STATE_SUCCEEDED);
      AddWarnings(definition, end_->job);
    }
    if (!end_ || !end_->model) return absl::OkStatus();
    const int64_t of_model = end_->model->bytes;
    const int64_t to_write = end_->model->BytesToWrite();
    // The task has freed its memory. What remains is to add any histograms and to store the model.
    absl::Status status;
    if (definition.has_fit()) {
      MemoryBudget::Claim model_claim(backend_.cluster.memory());
      status = model_claim.GrowTo({of_model}, "the fitted model");
      if (status.ok()) status = AddHistograms(backend_, job_, definition.fit(), turn, *end_);
    }
    absl::Status room = result_claim_.GrowTo({of_model + to_write}, "the fitted model");
    if (room.ok()) return status;
    end_.reset();
    return room;
  }

  absl::StatusOr<JobEnd> RunTask(const JobDefinition& definition, Turn& turn) {
    ModelMemory models(backend_, turn);
    EMFOLD_ASSIGN_OR_RETURN(const std::unique_ptr<Task> task, MakeTask(definition, turn, models));
    NoteWait("");
    for (Stopwatch since_checkpoint;;) {
      turn.NoteStep(task->steps());
      furthest_step_ = std::max(furthest_step_, task->steps());
      EMFOLD_ASSIGN_OR_RETURN(std::optional<JobEnd> end, task->Step());
      if (end) return *std::move(end);
      // The reservation ends once the job is past the step that was refused.
      if (task->steps() > furthest_step_) reservation_ = nullptr;
      const bool stops = lease_.should_stop;
      if (stops || (since_checkpoint.Seconds() > kMinSecondsBetweenCheckpoints &&
                    share_.seconds() >= checkpoint_due_at_)) {
        // The work of a trial is worth keeping even if nothing outlives the service.
        if (backend_.durability != Durability::kNothing || (stops && lease_.is_trial))
          SaveCheckpoint(*task, turn);
        since_checkpoint.Lap();
      }
      if (stops || YieldToUrgentWork(*task, turn)) return Stopping();
    }
  }

  // If work of a higher priority lacks memory, saves a checkpoint and arranges to wait until that
  // work has what it needs. Only a job that held its memory before that work began to wait does so,
  // since later claims already fit beside the work's reservation.
  bool YieldToUrgentWork(Task& task, Turn& turn) {
    const MemoryBudget& budget = backend_.cluster.memory();
    const int priority = job_.priority();
    if (!task.has_checkpoint() || !budget.IsWantedAbove(priority, holds_memory_since_))
      return false;
    holds_memory_since_ = absl::Now();
    SaveCheckpoint(task, turn);
    if (checkpoints_fail_) return false;
    NoteWait("memory: it has made way for work of a higher priority");
    has_memory_ = [&budget, priority] { return !budget.IsReservedAbove(priority); };
    return true;
  }

  void SaveCheckpoint(Task& task, Turn& turn) {
    const Stopwatch cost;
    if (!task.has_checkpoint()) return;
    turn.StandAside([&] {
      // The events up to here must be on record, since a resumed job will not make them again.
      absl::Status status = jobs_.Flush();
      if (status.ok()) status = task.SaveCheckpoint();
      backend_.metrics.ObserveCheckpoint(status.ok(), cost.Seconds());
      if (!std::exchange(checkpoints_fail_, !status.ok()) && !status.ok())
        LogWarning(absl::StrCat("carries on without checkpoints for now: ", status.message()), id_);
      checkpoint_due_at_ = share_.seconds() + (kWorkPerCheckpointCost * cost.Seconds());
    });
  }

  // Retries until the catalog has the job's end, as on a full disk. Returns false if it is
  // interrupted.
  bool RecordEnd(const JobEnd& end) {
    if (lease_.is_trial && job_.state() == v1::JOB_STATE_QUEUED)
      NoteStart(backend_, id_, TimeOf(job_.create_time()), start_);
    while (true) {
      const absl::Status status =
          CatchOutOfMemory([&] { return Finish(jobs_, id_, end).status(); });
      if (status.ok() || absl::IsNotFound(status)) return true;
      if (jobs_.NoteWait(id_, absl::StrCat("its result to be recorded: ", status.message())))
        LogWarning(absl::StrCat("is done, and waits to be recorded: ", status.message()), id_);
      if (!share_.interruption().ok()) return false;
      absl::SleepFor(absl::Milliseconds(250));
    }
  }

  // A job that was ended from outside may have written files since.
  void RemoveLeftovers() const {
    const absl::StatusOr<v1::Job> job = jobs_.Find(id_);
    if (job.ok() ? !IsFinished(job->state()) : !absl::IsNotFound(job.status())) return;
    backend_.directory.Remove(CheckpointOf(id_));
    if (job.ok() && job->state() == v1::JOB_STATE_SUCCEEDED) return;
    for (const std::string& file : ScoreFilesOf(id_)) backend_.directory.Remove(file);
  }

  const Backend& backend_;
  JobCatalog& jobs_;
  const std::string& id_;
  const Scheduler::Lease& lease_;
  Share& share_;
  const absl::Time start_ = absl::Now();
  v1::Job job_;
  // Covers the model in `end_`, which is written to disk without a turn.
  MemoryBudget::Claim result_claim_;
  // Set once the task has succeeded.
  std::optional<JobEnd> end_;
  // Set while the job lacks memory, and tells when to try again. A trial's is handed to the
  // Scheduler, and so must not refer to this object.
  std::function<bool()> has_memory_;
  std::unique_ptr<MemoryBudget::Reservation> reservation_;
  // The job yields only to waits that began after this.
  absl::Time holds_memory_since_;
  // The job's largest need on each rank, including its datasets.
  std::map<int, int64_t> max_needed_;
  // The highest step that any attempt has begun.
  int64_t furthest_step_ = 0;
  // On the scale of Share::seconds.
  double checkpoint_due_at_ = 0;
  bool checkpoints_fail_ = false;
};

}  // namespace

Outcome RunJob(const Backend& backend, const std::string& job, Scheduler::Lease& lease) {
  Outcome outcome = JobRun(backend, job, lease).Run();
  // What it freed last would otherwise stay in rank 0's heap, unclaimed.
  ReturnFreedMemory();
  return outcome;
}

void NoteStart(const Backend& backend, const std::string& job, absl::Time created,
               absl::Time since) {
  backend.catalog.jobs().NoteStart(job, since);
  backend.metrics.ObserveQueueWait(absl::ToDoubleSeconds(since - created));
}

absl::StatusOr<v1::Job> FailJob(JobCatalog& jobs, const std::string& job, const absl::Status& why) {
  return Finish(jobs, job, FailureOf(why));
}

}  // namespace emfold
