#include "server/jobs/orders.h"

#include "absl/time/clock.h"
#include "proto/support/ids.h"
#include "proto/support/status.h"
#include "server/fit/plan.h"
#include "server/fit/update.h"
#include "server/jobs/score_task.h"
#include "server/store/stamps.h"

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
absl::StatusOr<OrderedJob> NewJob(const Backend& backend, const Request& request,
                                  v1::Job::Kind kind, const Data& data) {
  EMFOLD_RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  OrderedJob ordered;
  v1::Job& job = ordered.job;
  EMFOLD_RETURN_IF_ERROR(ApplyScheduling(request.scheduling(), job));
  job.set_id(NewId(kJobId));
  job.set_kind(kind);
  job.set_request_id(request.request_id());
  job.set_dataset(data.id);
  job.set_instruction_set(backend.cluster.instruction_set());
  ordered.order.set_version(EMFOLD_VERSION);
  return ordered;
}

}  // namespace

absl::StatusOr<OrderedJob> OrderJob(const Backend& backend, const v1::SubmitFitRequest& request) {
  EMFOLD_RETURN_IF_ERROR(CheckName(request.model_name()));
  EMFOLD_ASSIGN_OR_RETURN(const Data data, FindData(backend, request.dataset()));
  StoredModel init_from;
  if (!request.init_from().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(init_from, backend.catalog.models().Find(request.init_from()));
  }
  Data validation;
  if (!request.validation_dataset().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(validation, FindData(backend, request.validation_dataset()));
  }
  MemoryBudget::Claim memory(backend.cluster.memory());
  const auto make_room = [&](int64_t bytes) {
    // A claim has to wait for a turn, which is more than most plans are worth.
    constexpr int64_t kLeastClaim = 1'000'000;
    if (bytes < kLeastClaim) return absl::OkStatus();
    Share share(backend.turns, {});
    const Turn turn(share);
    return memory.GrowTo({bytes}, "the model");
  };
  EMFOLD_ASSIGN_OR_RETURN(
      const FitPlan plan,
      PlanFit(request, *data.schema,
              init_from.distribution ? &init_from.distribution->spec() : nullptr,
              validation.schema.get(), make_room));
  EMFOLD_ASSIGN_OR_RETURN(OrderedJob ordered, NewJob(backend, request, v1::Job::KIND_FIT, data));
  ordered.job.set_summary(plan.summary);
  ordered.job.set_validation_dataset(validation.id);
  ordered.order.set_model(init_from.info.id());
  if (!request.model_name().empty()) ordered.order.add_chains(request.model_name());
  *ordered.order.mutable_fit() = request;
  return ordered;
}

absl::StatusOr<OrderedJob> OrderJob(const Backend& backend,
                                    const v1::SubmitUpdateRequest& request) {
  EMFOLD_RETURN_IF_ERROR(CheckName(request.model_name()));
  EMFOLD_ASSIGN_OR_RETURN(const Data batch, FindData(backend, request.dataset()));
  EMFOLD_ASSIGN_OR_RETURN(const StoredModel model, backend.catalog.models().Find(request.model()));
  EMFOLD_RETURN_IF_ERROR(PlanUpdate(request, *batch.schema, *model.distribution).status());
  EMFOLD_ASSIGN_OR_RETURN(OrderedJob ordered,
                          NewJob(backend, request, v1::Job::KIND_UPDATE, batch));
  ordered.job.set_summary(model.info.summary());
  ordered.order.set_model(model.info.id());
  for (const std::string& name : {model.info.name(), request.model_name()}) {
    if (!name.empty()) ordered.order.add_chains(name);
  }
  *ordered.order.mutable_update() = request;
  return ordered;
}

absl::StatusOr<OrderedJob> OrderJob(const Backend& backend, const v1::SubmitScoreRequest& request) {
  EMFOLD_ASSIGN_OR_RETURN(const Data data, FindData(backend, request.dataset()));
  EMFOLD_ASSIGN_OR_RETURN(const StoredModel model, backend.catalog.models().Find(request.model()));
  EMFOLD_RETURN_IF_ERROR(PlanScore(request, *data.schema, *model.distribution->model()).status());
  EMFOLD_ASSIGN_OR_RETURN(OrderedJob ordered, NewJob(backend, request, v1::Job::KIND_SCORE, data));
  ordered.job.set_summary(model.info.summary());
  ordered.order.set_model(model.info.id());
  *ordered.order.mutable_score() = request;
  return ordered;
}

}  // namespace emfold
