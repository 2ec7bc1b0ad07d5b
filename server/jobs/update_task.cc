#include "server/jobs/update_task.h"

#include <utility>

#include "proto/cpp/api/status.h"
#include "server/backend/models.h"
#include "server/fit/online/update.h"
#include "server/fit/plan/fitted_data.h"

namespace emfold {
namespace {

class UpdateTask final : public Task {
 public:
  UpdateTask(Assignment assignment, StoredModel parent)
      : assignment_(std::move(assignment)), parent_(std::move(parent)) {}

  int64_t steps() const override { return 0; }

  absl::StatusOr<std::optional<JobEnd>> Step() override {
    const v1::SubmitUpdateRequest& request = assignment_.definition.update();
    EMFOLD_ASSIGN_OR_RETURN(Updated updated,
                            UpdateModel(assignment_.backend.cluster, *assignment_.dataset, request,
                                        *parent_.distribution, *parent_.running));
    const std::string& name =
        request.model_name().empty() ? parent_.info.name() : request.model_name();
    const v1::FittedData fitted_data =
        UpdateFittedData(parent_.info.fitted_data(), assignment_.dataset->schema()->options());
    JobEnd end = {.inherits_name = request.model_name().empty()};
    StoredModel& model =
        end.model.emplace(NewModel(std::move(updated.distribution), std::move(updated.running),
                                   fitted_data, name, assignment_.job.id()));
    model.info.set_parent(parent_.info.id());
    updated.result.set_model(model.info.id());
    *end.job.mutable_update() = std::move(updated.result);
    return end;
  }

 private:
  Assignment assignment_;
  StoredModel parent_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Task>> MakeUpdateTask(const Assignment& assignment) {
  // Look the name up now and not at submission, so that queued updates build on each other.
  ModelMemory& models = assignment.models;
  absl::StatusOr<StoredModel> parent = models.Find(assignment.definition.update().model());
  if (absl::IsNotFound(parent.status())) parent = models.FindUsed(assignment.definition.model());
  EMFOLD_RETURN_IF_ERROR(parent.status());
  return std::make_unique<UpdateTask>(assignment, *std::move(parent));
}

}  // namespace emfold
