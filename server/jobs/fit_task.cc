#include "server/jobs/fit_task.h"

#include <algorithm>
#include <utility>

#include "proto/support/status.h"
#include "server/fit/driver.h"
#include "server/jobs/models.h"
#include "worker/base/stopwatch.h"

namespace emfold {
namespace {

// The history has every early round. Later ones are kept at gaps that grow with the job's age.
constexpr int kRoundsAlwaysRecorded = 100;
constexpr double kShortestGapSeconds = 0.1;
constexpr double kLongestGapSeconds = 2;

class FitTask final : public Task {
 public:
  FitTask(const Backend& backend, std::string job, FitData data, FitPlan plan,
          std::string model_name)
      : backend_(backend),
        job_(std::move(job)),
        model_name_(std::move(model_name)),
        driver_(backend.cluster, backend.metrics, std::move(data), std::move(plan)) {}

  absl::StatusOr<std::optional<JobEnd>> Step() override {
    EMFOLD_RETURN_IF_ERROR(driver_.Advance());
    if (const auto& progress = driver_.progress()) Report(*progress);
    if (driver_.fitted() == nullptr) return std::nullopt;
    JobEnd end;
    const StoredModel& model =
        end.model.emplace(NewModel(driver_.fitted(), driver_.running(), model_name_, job_));
    *end.job.mutable_fit() = driver_.result();
    end.job.mutable_fit()->set_model(model.info.id());
    return end;
  }

 private:
  void Report(const v1::FitProgress& progress) {
    backend_.metrics.ReportFit(job_, progress);
    const double gap = std::clamp(age_.Seconds() / 100, kShortestGapSeconds, kLongestGapSeconds);
    if (recorded_ < kRoundsAlwaysRecorded || since_recorded_.Seconds() >= gap ||
        progress.starts_finished() == progress.starts()) {
      backend_.catalog.RecordProgress(job_, progress);
      ++recorded_;
      since_recorded_.Lap();
    }
  }

  const Backend& backend_;
  std::string job_;
  std::string model_name_;
  FitDriver driver_;

  int64_t recorded_ = 0;
  Stopwatch age_;
  Stopwatch since_recorded_;
};

}  // namespace

std::unique_ptr<Task> MakeFitTask(const Backend& backend, std::string job, FitData data,
                                  FitPlan plan, std::string model_name) {
  return std::make_unique<FitTask>(backend, std::move(job), std::move(data), std::move(plan),
                                   std::move(model_name));
}

}  // namespace emfold
