#include <limits>

#include "emfold/v1/service.grpc.pb.h"
#include "proto/support/job_state.h"
#include "server/fit/accumulate.h"
#include "server/jobs/lifecycle.h"
#include "server/rpc/handlers.h"

namespace emfold {
namespace {

class JobService final : public v1::JobService::Service {
 public:
  explicit JobService(const Backend& backend) : backend_(backend) {}

  grpc::Status SubmitFit(grpc::ServerContext* /*context*/, const v1::SubmitFitRequest* request,
                         v1::Job* response) override {
    return Respond(response, [&] { return emfold::SubmitFit(backend_, *request); });
  }

  grpc::Status SubmitUpdate(grpc::ServerContext* /*context*/,
                            const v1::SubmitUpdateRequest* request, v1::Job* response) override {
    return Respond(response, [&] { return emfold::SubmitUpdate(backend_, *request); });
  }

  grpc::Status SubmitScore(grpc::ServerContext* /*context*/, const v1::SubmitScoreRequest* request,
                           v1::Job* response) override {
    return Respond(response, [&] { return emfold::SubmitScore(backend_, *request); });
  }

  grpc::Status GetJob(grpc::ServerContext* /*context*/, const v1::GetJobRequest* request,
                      v1::Job* response) override {
    return Respond(response, [&] { return backend_.catalog.FindJob(request->job()); });
  }

  grpc::Status ListJobs(grpc::ServerContext* /*context*/, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return RespondWithPage(backend_.catalog, &Catalog::ListJobs, *request, *response,
                           *response->mutable_jobs());
  }

  grpc::Status CancelJob(grpc::ServerContext* /*context*/, const v1::CancelJobRequest* request,
                         v1::Job* response) override {
    return Respond(response, [&] { return emfold::CancelJob(backend_, request->job()); });
  }

  grpc::Status DeleteJob(grpc::ServerContext* /*context*/, const v1::DeleteJobRequest* request,
                         google::protobuf::Empty* /*response*/) override {
    return Handle([&] { return backend_.catalog.RemoveJob(request->job()); });
  }

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::JobEvent>* writer) override {
    return Handle([&] {
      return Follow(*context, request->job(), request->after_sequence(),
                    [writer](const v1::JobEvent& event) { return writer->Write(event); });
    });
  }

  grpc::Status StreamScores(grpc::ServerContext* context, const v1::StreamScoresRequest* request,
                            grpc::ServerWriter<v1::ScoredRows>* writer) override {
    return Handle([&]() -> absl::Status {
      EMFOLD_ASSIGN_OR_RETURN(const auto file, AwaitScores(*context, request->job()));
      // With no results there is still one message, which says what they would be.
      int64_t next = 0;
      do {
        EMFOLD_ASSIGN_OR_RETURN(const v1::ScoredRows rows, file->Read(next));
        if (!writer->Write(rows)) return CallerLeft();
      } while (next < file->lines());
      return absl::OkStatus();
    });
  }

  grpc::Status Accumulate(grpc::ServerContext* /*context*/, const v1::AccumulateRequest* request,
                          v1::AccumulateResponse* response) override {
    return Handle([&]() -> absl::Status {
      EMFOLD_ASSIGN_OR_RETURN(const StoredDataset dataset,
                              backend_.catalog.FindDataset(request->dataset()));
      EMFOLD_ASSIGN_OR_RETURN(const StoredModel model,
                              backend_.catalog.FindModel(request->model()));
      return backend_.scheduler->Call([&]() -> absl::Status {
        EMFOLD_ASSIGN_OR_RETURN(
            *response, emfold::Accumulate(backend_.cluster, *dataset.resident, *model.distribution,
                                          request->weight_column()));
        return absl::OkStatus();
      });
    });
  }

 private:
  // Sends the events after `sequence` until the job has finished.
  absl::Status Follow(grpc::ServerContext& context, const std::string& job, int64_t sequence,
                      absl::FunctionRef<bool(const v1::JobEvent&)> send) const {
    constexpr absl::Duration kTimeToNoticeCancel = absl::Milliseconds(250);
    while (!context.IsCancelled()) {
      EMFOLD_ASSIGN_OR_RETURN(const Catalog::News news,
                              backend_.catalog.EventsAfter(job, sequence, kTimeToNoticeCancel));
      for (const v1::JobEvent& event : news.events) {
        if (!send(event)) return CallerLeft();
        sequence = event.sequence();
      }
      if (news.finished) return absl::OkStatus();
    }
    return CallerLeft();
  }

  absl::StatusOr<std::shared_ptr<const ScoreFile>> AwaitScores(grpc::ServerContext& context,
                                                               const std::string& id) const {
    EMFOLD_ASSIGN_OR_RETURN(v1::Job job, backend_.catalog.FindJob(id));
    if (job.kind() == v1::Job::KIND_SCORE) {
      EMFOLD_RETURN_IF_ERROR(Follow(context, id, 0, [](const v1::JobEvent&) { return true; }));
      EMFOLD_ASSIGN_OR_RETURN(job, backend_.catalog.FindJob(id));
      EMFOLD_RETURN_IF_ERROR(OutcomeOf(job));
      if (auto file = backend_.catalog.ScoresOf(id)) return file;
    }
    return absl::FailedPreconditionError(
        absl::StrCat(id, " keeps no rows; submit a score job with keep_rows"));
  }

  const Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobService(const Backend& backend) {
  return std::make_unique<JobService>(backend);
}

}  // namespace emfold
