#include "server/jobs/fit_task.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/settings/log.h"
#include "server/backend/models.h"
#include "server/fit/driver/driver.h"
#include "server/fit/plan/fitted_data.h"
#include "server/fit/summaries/histograms.h"
#include "server/fit/summaries/scored_samples.h"
#include "server/jobs/checkpoint_file.h"
#include "server/jobs/strata_tasks.h"
#include "server/store/catalog/stamps.h"
#include "worker/base/stopwatch.h"

namespace emfold {
namespace {

// A job's history has every early round. Later rounds are recorded at gaps that grow with the job's
// age, to keep the history short: two seconds after a few minutes, and more after some hours.
constexpr int kStepsAlwaysRecorded = 200;
constexpr int kStepsOfFullHistory = 100'000;

double GapAt(double age_seconds) {
  return std::max(std::clamp(age_seconds / 100, 0.1, 2.0), age_seconds / 10'000);
}

class FitTask final : public Task {
 public:
  FitTask(const Assignment& assignment, FitData data, const FitPlan& plan,
          std::shared_ptr<MemoryBudget::Claim> memory_of_plan)
      : backend_(assignment.backend),
        job_(assignment.job.id()),
        request_(assignment.definition.fit()),
        title_(request_.model_name().empty() ? assignment.job.summary() : request_.model_name()),
        dataset_(assignment.dataset),
        tolerance_(plan.options.tolerance),
        start_(assignment.job.has_start_time() ? TimeOf(assignment.job.start_time()) : absl::Now()),
        memory_of_plan_(std::move(memory_of_plan)),
        driver_(backend_.cluster, &backend_.metrics, std::move(data), plan) {}

  absl::Status Resume() { return ReadCheckpoint(backend_, job_, driver_); }
  int64_t steps() const override { return driver_.steps(); }
  bool has_checkpoint() const override { return driver_.has_checkpoint(); }
  absl::Status SaveCheckpoint() override { return WriteCheckpoint(backend_, job_, driver_); }

  absl::StatusOr<std::optional<JobEnd>> Step() override {
    EMFOLD_RETURN_IF_ERROR(driver_.Advance());
    if (const auto& progress = driver_.progress()) Report(*progress);
    if (driver_.fitted() == nullptr) return std::nullopt;
    JobEnd end;
    StoredModel& model = end.model.emplace(
        NewModel(driver_.fitted(), driver_.TakeRunning(),
                 DescribeFittedData(*driver_.fitted()->model(), *dataset_->schema()),
                 request_.model_name(), job_));
    if (std::optional<v1::Uncertainty> errors = driver_.TakeUncertainty())
      model.SetUncertainty(*std::move(errors));
    *end.job.mutable_times() = driver_.times();
    *end.job.mutable_fit() = driver_.result();
    end.job.mutable_fit()->set_model(model.info.id());
    return end;
  }

 private:
  void Report(const v1::FitProgress& progress) {
    backend_.metrics.ReportFit(job_, title_, progress, tolerance_);
    const bool is_early =
        steps() <= (request_.full_history() ? kStepsOfFullHistory : kStepsAlwaysRecorded);
    // Notes that pile up faster than they are written would be dropped.
    if (is_early && steps() % (JobCatalog::kMaxPendingEvents / 2) == 0)
      backend_.catalog.jobs().Flush().IgnoreError();
    const bool ends_stage = progress.stage().empty()
                                ? progress.finished_starts() == progress.starts()
                                : progress.finished_parts() == progress.parts();
    if (is_early || ends_stage ||
        since_recorded_.Seconds() >= GapAt(absl::ToDoubleSeconds(absl::Now() - start_))) {
      backend_.catalog.jobs().NoteProgress(job_, steps(), progress);
      since_recorded_.Lap();
    }
  }

  const Backend& backend_;
  std::string job_;
  const v1::SubmitFitRequest& request_;
  std::string title_;
  Resident dataset_;
  double tolerance_;
  absl::Time start_;
  std::shared_ptr<MemoryBudget::Claim> memory_of_plan_;
  FitDriver driver_;
  Stopwatch since_recorded_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Task>> MakeFitTask(const Assignment& assignment) {
  const auto& [backend, job, definition, turn, dataset, models] = assignment;
  if (!definition.fit().by_column().empty()) return MakeStrataFitTask(assignment);
  FitData data = {.whole = dataset};
  if (!job.validation_dataset().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(data.held_out,
                            backend.residency.Acquire(job.validation_dataset(), turn));
  }
  StoredModel init_from;
  if (!definition.model().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(init_from, models.FindUsed(definition.model()));
  }
  const auto memory = std::make_shared<MemoryBudget::Claim>(backend.cluster.memory());
  EMFOLD_ASSIGN_OR_RETURN(
      const FitPlan plan,
      PlanFit(
          definition.fit(), *dataset->schema(),
          init_from.distribution ? &init_from.distribution->spec() : nullptr,
          data.held_out ? data.held_out->schema().get() : nullptr,
          [&memory](int64_t bytes) { return memory->GrowTo({bytes}, "the model"); },
          &backend.cluster));

  if (std::error_code error;
      std::filesystem::exists(backend.directory.PathOf(CheckpointOf(job.id())), error)) {
    auto task = std::make_unique<FitTask>(assignment, data, plan, memory);
    absl::Status status = task->Resume();
    if (status.ok()) {
      LogInfo(absl::StrCat("resumed from step ", task->steps()), job.id());
      return task;
    }
    if (!absl::IsDataLoss(status)) return status;
    LogWarning(absl::StrCat("starts again from the beginning: ", status.message()), job.id());
  }
  return std::make_unique<FitTask>(assignment, std::move(data), plan, memory);
}

absl::Status AddHistograms(const Backend& backend, const v1::Job& job,
                           const v1::SubmitFitRequest& request, Turn& turn, JobEnd& end) {
  if (request.no_histograms() || !end.model || !request.by_column().empty())
    return absl::OkStatus();
  EMFOLD_ASSIGN_OR_RETURN(const Resident dataset, backend.residency.Acquire(job.dataset(), turn));
  v1::BinDatasetRequest binning;
  binning.set_weight_column(request.weight_column());
  EMFOLD_ASSIGN_OR_RETURN(end.histograms,
                          BinDataset(backend.cluster, *dataset, *end.model->distribution, binning));
  // The rows go with their dataset. One with no name ends with the job, unless a report is due.
  const absl::StatusOr<v1::Dataset> listed = backend.catalog.datasets().Find(job.dataset());
  if (!listed.ok() || (listed->name().empty() && !request.for_report())) return absl::OkStatus();
  return AddScoredSamples(backend.cluster, *dataset, *end.model->distribution,
                          request.weight_column(), *end.histograms);
}

}  // namespace emfold
