#include "client/cpp/client.h"

#include <chrono>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/synchronization/mutex.h"
#include "emfold/v1/service.grpc.pb.h"
#include "grpcpp/create_channel.h"
#include "proto/support/status.h"

namespace emfold {
namespace {

using Datasets = v1::DatasetService::Stub;
using Jobs = v1::JobService::Stub;
using Models = v1::ModelService::Stub;

constexpr std::chrono::minutes kUnaryDeadline(5);

bool IsLoopback(absl::string_view address) {
  return absl::StartsWith(address, "127.") || absl::StartsWith(address, "localhost:") ||
         absl::StartsWith(address, "[::1]:") || absl::StartsWith(address, "unix:");
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // http_proxy would capture loopback addresses too.
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A quiet watch must notice a service that has vanished.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

template <typename Request>
Request Naming(std::string* (Request::*field)(), const std::string& name) {
  Request request;
  *(request.*field)() = name;
  return request;
}

}  // namespace

// The shapes of call, written once.
class Client::Connection {
 public:
  explicit Connection(const std::string& address)
      : address_(address), channel_(OpenChannel(address)) {}

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + kUnaryDeadline);
    Response response;
    EMFOLD_RETURN_IF_ERROR(Convert((Stub(channel_).*method)(&context, request, &response)));
    return response;
  }

  // For a call that takes as long as its data asks.
  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> CallWithoutDeadline(grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                                            const Request&,
                                                                            Response*),
                                               const Request& request) {
    Stream stream(*this);
    Response response;
    EMFOLD_RETURN_IF_ERROR(Convert((Stub(channel_).*method)(&stream.context, request, &response)));
    return response;
  }

  template <typename Stub, typename Request, typename Response, typename Item>
  absl::StatusOr<std::vector<Item>> ListAll(
      grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
      const google::protobuf::RepeatedPtrField<Item>& (Response::*items)() const) {
    std::vector<Item> all;
    Request request;
    do {
      EMFOLD_ASSIGN_OR_RETURN(const Response page, Call(method, request));
      all.insert(all.end(), (page.*items)().begin(), (page.*items)().end());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return all;
  }

  template <typename Stub, typename Request, typename Response>
  absl::Status Read(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                        grpc::ClientContext*, const Request&),
                    const Request& request, std::type_identity_t<Sink<Response>> sink) {
    Stream stream(*this);
    Stub stub(channel_);
    const auto reader = (stub.*method)(&stream.context, request);
    absl::Status status;
    for (Response message; status.ok() && reader->Read(&message);) status = sink(message);
    if (!status.ok()) stream.context.TryCancel();
    status.Update(Convert(reader->Finish()));
    return status;
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Write(
      std::unique_ptr<grpc::ClientWriter<Request>> (Stub::*method)(grpc::ClientContext*, Response*),
      Request request,
      std::type_identity_t<absl::FunctionRef<absl::StatusOr<bool>(Request&)>> next) {
    Stream stream(*this);
    Stub stub(channel_);
    Response response;
    const auto writer = (stub.*method)(&stream.context, &response);
    absl::Status status;
    // A write fails when the service has already answered.
    while (writer->Write(request)) {
      request.Clear();
      const absl::StatusOr<bool> more = next(request);
      status = more.status();
      if (!more.value_or(false)) break;
    }
    if (status.ok()) {
      writer->WritesDone();
    } else {
      stream.context.TryCancel();
    }
    status.Update(Convert(writer->Finish()));
    EMFOLD_RETURN_IF_ERROR(status);
    return response;
  }

  void Interrupt() {
    const absl::MutexLock lock(&mutex_);
    interrupted_ = true;
    for (grpc::ClientContext* context : streams_) context->TryCancel();
  }

 private:
  // A call that Interrupt can reach.
  struct Stream {
    explicit Stream(Connection& owner) : connection(owner) {
      const absl::MutexLock lock(&connection.mutex_);
      connection.streams_.insert(&context);
      if (connection.interrupted_) context.TryCancel();
    }
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream() {
      const absl::MutexLock lock(&connection.mutex_);
      connection.streams_.erase(&context);
    }

    Connection& connection;
    grpc::ClientContext context;
  };

  absl::Status Convert(const grpc::Status& status) const {
    if (status.error_code() != grpc::StatusCode::UNAVAILABLE) {
      return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
    }
    // gRPC's own message is a chain of causes, of which the last says the most.
    const std::string chain = status.error_message();
    const size_t last = chain.rfind(": ");
    return absl::UnavailableError(
        absl::StrCat("no emfold service answers at ", address_, " (",
                     last == std::string::npos ? chain : chain.substr(last + 2),
                     "); check the address, or start one with `emfold serve`"));
  }

  std::string address_;
  std::shared_ptr<grpc::Channel> channel_;
  absl::Mutex mutex_;
  std::set<grpc::ClientContext*> streams_ ABSL_GUARDED_BY(mutex_);
  bool interrupted_ ABSL_GUARDED_BY(mutex_) = false;
};

Client::Client(const std::string& address) : connection_(std::make_unique<Connection>(address)) {}
Client::~Client() = default;

void Client::Interrupt() { connection_->Interrupt(); }

absl::StatusOr<v1::Dataset> Client::UploadDataset(v1::UploadDatasetRequest options, Messages rest) {
  return connection_->Write(&Datasets::UploadDataset, std::move(options), rest);
}

absl::StatusOr<v1::Dataset> Client::LoadDataset(const v1::LoadDatasetRequest& request) {
  return connection_->CallWithoutDeadline(&Datasets::LoadDataset, request);
}

absl::StatusOr<v1::Dataset> Client::GetDataset(const std::string& dataset) {
  return connection_->Call(&Datasets::GetDataset,
                           Naming(&v1::GetDatasetRequest::mutable_dataset, dataset));
}

absl::StatusOr<std::vector<v1::Dataset>> Client::ListDatasets() {
  return connection_->ListAll(&Datasets::ListDatasets, &v1::ListDatasetsResponse::datasets);
}

absl::Status Client::DeleteDataset(const std::string& dataset) {
  const auto request = Naming(&v1::DeleteDatasetRequest::mutable_dataset, dataset);
  return connection_->Call(&Datasets::DeleteDataset, request).status();
}

absl::StatusOr<v1::Job> Client::SubmitFit(const v1::SubmitFitRequest& request) {
  return connection_->Call(&Jobs::SubmitFit, request);
}

absl::StatusOr<v1::Job> Client::SubmitUpdate(const v1::SubmitUpdateRequest& request) {
  return connection_->Call(&Jobs::SubmitUpdate, request);
}

absl::StatusOr<v1::Job> Client::SubmitScore(const v1::SubmitScoreRequest& request) {
  return connection_->Call(&Jobs::SubmitScore, request);
}

absl::StatusOr<v1::Job> Client::GetJob(const std::string& job) {
  return connection_->Call(&Jobs::GetJob, Naming(&v1::GetJobRequest::mutable_job, job));
}

absl::StatusOr<std::vector<v1::Job>> Client::ListJobs() {
  return connection_->ListAll(&Jobs::ListJobs, &v1::ListJobsResponse::jobs);
}

absl::StatusOr<v1::Job> Client::CancelJob(const std::string& job) {
  return connection_->Call(&Jobs::CancelJob, Naming(&v1::CancelJobRequest::mutable_job, job));
}

absl::Status Client::DeleteJob(const std::string& job) {
  const auto request = Naming(&v1::DeleteJobRequest::mutable_job, job);
  return connection_->Call(&Jobs::DeleteJob, request).status();
}

absl::StatusOr<v1::Job> Client::WatchJob(const std::string& job, Sink<v1::JobEvent> events) {
  v1::Job latest;
  const auto note = [&](const v1::JobEvent& event) {
    if (event.has_job()) latest = event.job();
    return events(event);
  };
  EMFOLD_RETURN_IF_ERROR(
      connection_->Read(&Jobs::WatchJob, Naming(&v1::WatchJobRequest::mutable_job, job), note));
  return latest;
}

absl::Status Client::StreamScores(const std::string& job, Sink<v1::ScoredRows> rows) {
  return connection_->Read(&Jobs::StreamScores, Naming(&v1::StreamScoresRequest::mutable_job, job),
                           rows);
}

absl::StatusOr<v1::AccumulateResponse> Client::Accumulate(const v1::AccumulateRequest& request) {
  return connection_->Call(&Jobs::Accumulate, request);
}

absl::StatusOr<v1::Model> Client::GetModel(const std::string& model) {
  return connection_->Call(&Models::GetModel, Naming(&v1::GetModelRequest::mutable_model, model));
}

absl::StatusOr<std::vector<v1::Model>> Client::ListModels() {
  return connection_->ListAll(&Models::ListModels, &v1::ListModelsResponse::models);
}

absl::StatusOr<v1::Model> Client::ImportModel(const std::string& name, Source json) {
  const auto next = [json](v1::ImportModelRequest& message) -> absl::StatusOr<bool> {
    EMFOLD_ASSIGN_OR_RETURN(*message.mutable_content(), json());
    return !message.content().empty();
  };
  return connection_->Write(&Models::ImportModel,
                            Naming(&v1::ImportModelRequest::mutable_name, name), next);
}

absl::StatusOr<std::string> Client::ExportModel(const std::string& model) {
  std::string text;
  const auto append = [&text](const v1::ExportModelResponse& piece) {
    text += piece.content();
    return absl::OkStatus();
  };
  EMFOLD_RETURN_IF_ERROR(connection_->Read(
      &Models::ExportModel, Naming(&v1::ExportModelRequest::mutable_model, model), append));
  return text;
}

absl::Status Client::DeleteModel(const std::string& model) {
  const auto request = Naming(&v1::DeleteModelRequest::mutable_model, model);
  return connection_->Call(&Models::DeleteModel, request).status();
}

absl::Status Client::Sample(const v1::SampleRequest& request, Sink<v1::SampleResponse> rows) {
  return connection_->Read(&Models::Sample, request, rows);
}

absl::StatusOr<v1::ScoreRowsResponse> Client::ScoreRows(const v1::ScoreRowsRequest& request) {
  return connection_->Call(&Models::ScoreRows, request);
}

}  // namespace emfold
