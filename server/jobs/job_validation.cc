#include "server/jobs/job_validation.h"

#include "absl/time/clock.h"
#include "proto/cpp/api/ids.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/backend/call_memory.h"
#include "server/fit/online/update.h"
#include "server/fit/plan/plan.h"
#include "server/fit/strata/strata_fit.h"
#include "server/fit/strata/strata_score.h"
#include "server/store/catalog/stamps.h"
#include "worker/scoring/score_plan.h"

namespace emfold {
namespace {

constexpr int kHighestPriority = 5;

struct Data {
  std::string id;
  std::shared_ptr<const Schema> schema;
};

absl::StatusOr<Data> FindData(const Backend& backend, const std::string& name) {
  EMFOLD_ASSIGN_OR_RETURN(const v1::Dataset dataset, backend.catalog.datasets().Find(name));
  absl::StatusOr<std::shared_ptr<const Schema>> schema = backend.residency.SchemaOf(dataset.id());
  if (absl::IsNotFound(schema.status()))
    return absl::AbortedError("the dataset was replaced or deleted meanwhile; try again");
  EMFOLD_RETURN_IF_ERROR(schema.status());
  return Data{.id = dataset.id(), .schema = *std::move(schema)};
}

absl::Status ApplyScheduling(const v1::Scheduling& scheduling, v1::Job& job) {
  if (scheduling.priority() < -kHighestPriority || scheduling.priority() > kHighestPriority)
    return BadInput("--priority must be from ", -kHighestPriority, " to ", kHighestPriority,
                    ", not ", scheduling.priority());
  job.set_priority(scheduling.priority());
  if (!scheduling.has_deadline()) return absl::OkStatus();
  const absl::Duration time = absl::Seconds(scheduling.deadline().seconds()) +
                              absl::Nanoseconds(scheduling.deadline().nanos());
  if (time <= absl::ZeroDuration() || time > absl::Hours(100 * 366 * 24))
    return BadInput("--deadline must be above 0 and at most 100 years, not ",
                    absl::FormatDuration(time));
  *job.mutable_deadline_time() = StampOf(absl::Now() + time);
  return absl::OkStatus();
}

template <typename Request>
absl::StatusOr<ValidatedJob> NewJob(const Backend& backend, const Request& request,
                                    v1::Job::Kind kind, const Data& data) {
  EMFOLD_RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  ValidatedJob validated;
  v1::Job& job = validated.job;
  EMFOLD_RETURN_IF_ERROR(ApplyScheduling(request.scheduling(), job));
  job.set_id(NewId(kJobId));
  job.set_kind(kind);
  job.set_request_id(request.request_id());
  job.set_dataset(data.id);
  job.set_instruction_set(backend.cluster.instruction_set());
  validated.definition.set_version(EMFOLD_VERSION);
  return validated;
}

// Runs a check that needs memory, and accepts the job unchecked if none is free just now. Every job
// is checked again when it runs.
absl::Status CheckIfThereIsRoom(const Backend& backend,
                                absl::FunctionRef<absl::Status(MakeRoom)> check) {
  CallMemory memory(backend, "the model");
  const absl::Status status = check(memory.AsMakeRoom());
  return memory.WasCrowdedOut(status) ? absl::OkStatus() : status;
}

absl::Status CheckModel(const Backend& backend, const v1::Model& model,
                        absl::FunctionRef<absl::Status(const StoredModel&, MakeRoom)> check) {
  return CheckIfThereIsRoom(backend, [&](MakeRoom make_room) {
    const absl::StatusOr<StoredModel> stored = backend.catalog.models().Find(model.id(), make_room);
    if (absl::IsNotFound(stored.status()))
      return absl::AbortedError("the model was deleted meanwhile; try again");
    return stored.ok() ? check(*stored, make_room) : stored.status();
  });
}

}  // namespace

absl::StatusOr<ValidatedJob> ValidateJob(const Backend& backend,
                                         const v1::SubmitFitRequest& request) {
  constexpr size_t kLongestSummary = 200;
  EMFOLD_RETURN_IF_ERROR(CheckName(request.model_name()));
  EMFOLD_ASSIGN_OR_RETURN(const Data data, FindData(backend, request.dataset()));
  v1::Model init_from;
  if (!request.init_from().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(init_from, backend.catalog.models().InfoOf(request.init_from()));
  }
  Data validation;
  if (!request.validation_dataset().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(validation, FindData(backend, request.validation_dataset()));
  }
  v1::SubmitFitRequest of_strata;
  if (!request.by_column().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(of_strata, RequestOfStrata(request, *data.schema));
  }
  // This summary is kept only if there is no memory to plan the fit now.
  std::string summary = request.has_spec() ? request.spec().family() : request.spec_text();
  if (summary.empty()) summary = init_from.summary();
  summary = Printable(summary.substr(0, kLongestSummary));
  const auto plan = [&](const StoredModel& start, MakeRoom make_room) -> absl::Status {
    const RoomForPlan room = [&](int64_t bytes) {
      return make_room(start.bytes + (2 * start.spec_bytes) + bytes);
    };
    const v1::ModelSpec* spec = start.distribution ? &start.distribution->spec() : nullptr;
    EMFOLD_ASSIGN_OR_RETURN(const FitPlan planned, request.by_column().empty()
                                                       ? PlanFit(request, *data.schema, spec,
                                                                 validation.schema.get(), room)
                                                       : PlanStrata(of_strata, *data.schema, room));
    summary = planned.summary;
    return absl::OkStatus();
  };
  EMFOLD_RETURN_IF_ERROR(
      init_from.id().empty()
          ? CheckIfThereIsRoom(backend, [&](MakeRoom make_room) { return plan({}, make_room); })
          : CheckModel(backend, init_from, plan));
  EMFOLD_ASSIGN_OR_RETURN(ValidatedJob validated,
                          NewJob(backend, request, v1::Job::KIND_FIT, data));
  if (!request.by_column().empty()) summary += " by " + Quoted(request.by_column());
  validated.job.set_summary(summary);
  validated.job.set_validation_dataset(validation.id);
  validated.definition.set_model(init_from.id());
  if (!request.model_name().empty()) validated.definition.add_chains(request.model_name());
  *validated.definition.mutable_fit() = request;
  return validated;
}

absl::StatusOr<ValidatedJob> ValidateJob(const Backend& backend,
                                         const v1::SubmitUpdateRequest& request) {
  EMFOLD_RETURN_IF_ERROR(CheckName(request.model_name()));
  EMFOLD_ASSIGN_OR_RETURN(const Data batch, FindData(backend, request.dataset()));
  EMFOLD_ASSIGN_OR_RETURN(const v1::Model model, backend.catalog.models().InfoOf(request.model()));
  const auto plan = [&](const StoredModel& stored, MakeRoom make_room) {
    EMFOLD_RETURN_IF_ERROR(make_room(stored.bytes + (2 * stored.spec_bytes)));
    return PlanUpdate(request, *batch.schema, *stored.distribution).status();
  };
  EMFOLD_RETURN_IF_ERROR(CheckModel(backend, model, plan));
  EMFOLD_ASSIGN_OR_RETURN(ValidatedJob validated,
                          NewJob(backend, request, v1::Job::KIND_UPDATE, batch));
  validated.job.set_summary(model.summary());
  validated.definition.set_model(model.id());
  for (const std::string& name : {model.name(), request.model_name()}) {
    if (!name.empty()) validated.definition.add_chains(name);
  }
  *validated.definition.mutable_update() = request;
  return validated;
}

absl::StatusOr<ValidatedJob> ValidateJob(const Backend& backend,
                                         const v1::SubmitScoreRequest& request) {
  EMFOLD_ASSIGN_OR_RETURN(const Data data, FindData(backend, request.dataset()));
  EMFOLD_ASSIGN_OR_RETURN(const v1::Model model, backend.catalog.models().InfoOf(request.model()));
  Data future;
  if (!model.by_column().empty()) {
    EMFOLD_RETURN_IF_ERROR(CheckStrataScore(request, *data.schema, model.by_column()));
  } else if (!request.future_dataset().empty()) {
    if (!request.options().has_forecast())
      return BadInput("future_dataset is for a forecast; set options.forecast, or leave it out");
    // The checks need its rows, and so wait until the job runs.
    EMFOLD_ASSIGN_OR_RETURN(future, FindData(backend, request.future_dataset()));
  } else {
    EMFOLD_RETURN_IF_ERROR(
        CheckModel(backend, model, [&](const StoredModel& stored, MakeRoom /*make_room*/) {
          return PlanScore(request, *data.schema, *stored.distribution->model()).status();
        }));
  }
  EMFOLD_ASSIGN_OR_RETURN(ValidatedJob validated,
                          NewJob(backend, request, v1::Job::KIND_SCORE, data));
  validated.job.set_future_dataset(future.id);
  validated.job.set_summary(model.summary());
  validated.definition.set_model(model.id());
  *validated.definition.mutable_score() = request;
  return validated;
}

}  // namespace emfold
