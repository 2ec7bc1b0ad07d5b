#include "server/jobs/lifecycle.h"

#include <utility>

#include "proto/support/ids.h"
#include "proto/support/job_state.h"
#include "proto/support/status.h"
#include "server/fit/update.h"
#include "server/jobs/fit_task.h"
#include "server/jobs/score_task.h"
#include "server/jobs/update_task.h"
#include "server/store/stamps.h"
#include "spdlog/spdlog.h"
#include "worker/model/language/summary.h"
#include "worker/model/suitability.h"

namespace emfold {
namespace {

constexpr size_t kLongestRequestId = 256;

absl::StatusOr<v1::Job> Queue(const Backend& backend, v1::Job job, std::unique_ptr<Task> task) {
  if (job.request_id().size() > kLongestRequestId) {
    return BadInput("request_id is longer than ", kLongestRequestId, " bytes; a UUID will do");
  }
  job.set_instruction_set(backend.cluster.instruction_set());
  EMFOLD_ASSIGN_OR_RETURN(v1::Job added, backend.catalog.AddJob(job));
  // Another call with the same request id may have come first.
  if (added.id() == job.id()) {
    spdlog::info("{} queued: {} {} on {}", job.id(), NameOf(job.kind()), job.summary(),
                 job.dataset());
    backend.scheduler->Submit(job.id(), std::move(task));
  }
  return added;
}

v1::Job NewJob(v1::Job::Kind kind, const std::string& request_id, const StoredDataset& dataset,
               const std::string& summary) {
  v1::Job job;
  job.set_id(NewId(kJobId));
  job.set_kind(kind);
  job.set_request_id(request_id);
  job.set_dataset(dataset.info.id());
  job.set_summary(summary);
  return job;
}

}  // namespace

absl::StatusOr<v1::Job> SubmitFit(const Backend& backend, const v1::SubmitFitRequest& request) {
  // A retry must find its job even when the dataset has since gone.
  if (auto first = backend.catalog.FindRequest(request.request_id())) return *std::move(first);
  EMFOLD_RETURN_IF_ERROR(CheckName(request.model_name()));
  EMFOLD_ASSIGN_OR_RETURN(const StoredDataset dataset,
                          backend.catalog.FindDataset(request.dataset()));
  StoredModel init_from;
  if (!request.init_from().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(init_from, backend.catalog.FindModel(request.init_from()));
  }
  StoredDataset validation;
  if (!request.validation_dataset().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(validation, backend.catalog.FindDataset(request.validation_dataset()));
  }
  EMFOLD_ASSIGN_OR_RETURN(
      FitPlan plan, PlanFit(request, *dataset.resident->schema,
                            init_from.distribution ? &init_from.distribution->spec() : nullptr,
                            validation.resident ? validation.resident->schema.get() : nullptr));
  v1::Job job = NewJob(v1::Job::KIND_FIT, request.request_id(), dataset, plan.summary);
  job.set_validation_dataset(validation.info.id());
  return Queue(
      backend, job,
      MakeFitTask(backend, job.id(), {.whole = dataset.resident, .held_out = validation.resident},
                  std::move(plan), request.model_name()));
}

absl::StatusOr<v1::Job> SubmitUpdate(const Backend& backend,
                                     const v1::SubmitUpdateRequest& request) {
  if (auto first = backend.catalog.FindRequest(request.request_id())) return *std::move(first);
  EMFOLD_RETURN_IF_ERROR(CheckName(request.model_name()));
  EMFOLD_ASSIGN_OR_RETURN(const StoredDataset batch,
                          backend.catalog.FindDataset(request.dataset()));
  EMFOLD_ASSIGN_OR_RETURN(const StoredModel model, backend.catalog.FindModel(request.model()));
  EMFOLD_RETURN_IF_ERROR(
      PlanUpdate(request, *batch.resident->schema, *model.distribution).status());
  const v1::Job job =
      NewJob(v1::Job::KIND_UPDATE, request.request_id(), batch, model.info.summary());
  return Queue(backend, job, MakeUpdateTask(backend, job.id(), request, batch.resident, model));
}

absl::StatusOr<v1::Job> SubmitScore(const Backend& backend, const v1::SubmitScoreRequest& request) {
  if (auto first = backend.catalog.FindRequest(request.request_id())) return *std::move(first);
  EMFOLD_ASSIGN_OR_RETURN(const StoredDataset dataset,
                          backend.catalog.FindDataset(request.dataset()));
  EMFOLD_ASSIGN_OR_RETURN(const StoredModel model, backend.catalog.FindModel(request.model()));
  EMFOLD_RETURN_IF_ERROR(CheckColumns(*model.distribution->model(), *dataset.resident->schema));
  EMFOLD_ASSIGN_OR_RETURN(
      ResultFormat format,
      ResultFormat::Of(*model.distribution->model(), *dataset.resident->schema, request.options()));
  EMFOLD_RETURN_IF_ERROR(RowWeights::Check(*dataset.resident->schema, request.weight_column()));
  const v1::Job job =
      NewJob(v1::Job::KIND_SCORE, request.request_id(), dataset, model.info.summary());
  ScorePlan plan = {.dataset = dataset.resident,
                    .distribution = model.distribution,
                    .weights = request.weight_column(),
                    .options = request.options()};
  if (request.keep_rows() || request.options().impute()) plan.format = std::move(format);
  return Queue(backend, job, MakeScoreTask(backend, job.id(), std::move(plan)));
}

absl::StatusOr<v1::Job> CancelJob(const Backend& backend, const std::string& job) {
  JobEnd end;
  end.job.set_state(v1::JOB_STATE_CANCELLED);
  EMFOLD_ASSIGN_OR_RETURN(v1::Job finished, backend.catalog.FinishJob(job, std::move(end)));
  backend.scheduler->Withdraw(job);
  if (finished.state() == v1::JOB_STATE_CANCELLED) spdlog::info("{} cancelled", job);
  return finished;
}

}  // namespace emfold
