#include "server/jobs/update_task.h"

#include <utility>

#include "proto/support/status.h"
#include "server/fit/update.h"
#include "server/jobs/models.h"

namespace emfold {
namespace {

// It takes one step, so the updates of one name form a chain in the order of their submission.
class UpdateTask final : public Task {
 public:
  UpdateTask(const Backend& backend, std::string job, v1::SubmitUpdateRequest request,
             std::shared_ptr<const ResidentDataset> batch, StoredModel model)
      : backend_(backend),
        job_(std::move(job)),
        request_(std::move(request)),
        batch_(std::move(batch)),
        submitted_with_(std::move(model)) {}

  absl::StatusOr<std::optional<JobEnd>> Step() override {
    const StoredModel parent =
        backend_.catalog.FindModel(request_.model()).value_or(submitted_with_);
    EMFOLD_ASSIGN_OR_RETURN(Updated updated, UpdateModel(backend_.cluster, *batch_, request_,
                                                         *parent.distribution, *parent.running));
    const std::string& name =
        request_.model_name().empty() ? parent.info.name() : request_.model_name();
    JobEnd end;
    StoredModel& model = end.model.emplace(
        NewModel(std::move(updated.distribution), std::move(updated.running), name, job_));
    model.info.set_parent(parent.info.id());
    updated.result.set_model(model.info.id());
    *end.job.mutable_update() = std::move(updated.result);
    return end;
  }

 private:
  const Backend& backend_;
  std::string job_;
  v1::SubmitUpdateRequest request_;
  std::shared_ptr<const ResidentDataset> batch_;
  StoredModel submitted_with_;
};

}  // namespace

std::unique_ptr<Task> MakeUpdateTask(const Backend& backend, std::string job,
                                     v1::SubmitUpdateRequest request,
                                     std::shared_ptr<const ResidentDataset> batch,
                                     StoredModel model) {
  return std::make_unique<UpdateTask>(backend, std::move(job), std::move(request), std::move(batch),
                                      std::move(model));
}

}  // namespace emfold
