#include "client/cpp/client.h"

#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cpp/transport.h"
#include "emfold/v1/service.grpc.pb.h"
#include "proto/cpp/api/ids.h"

namespace emfold {
namespace {

using Datasets = v1::DatasetService::Stub;
using Jobs = v1::JobService::Stub;
using Models = v1::ModelService::Stub;

// Makes a request in which only one string field is set.
template <typename Request>
Request Naming(std::string* (Request::*field)(), const std::string& name) {
  Request request;
  *(request.*field)() = name;
  return request;
}

// A submission is safe to retry only if it has a request id.
template <typename Request>
Request WithRequestId(Request request) {
  if (request.request_id().empty()) request.set_request_id(NewRequestId());
  return request;
}

int64_t CountResults(const v1::ScoredRows& rows) {
  if (!rows.has_imputed()) return rows.log_density_size();
  const v1::TableColumn& first = rows.imputed().columns(0);
  return first.list_lengths().empty() ? first.texts_size() : first.list_lengths_size();
}

}  // namespace

std::string NewRequestId() {
  std::random_device entropy;
  return absl::StrFormat("%08x%08x%08x%08x", entropy(), entropy(), entropy(), entropy());
}

Client::Client(std::string address, ClientOptions options)
    : transport_(std::make_unique<Transport>(std::move(address), std::move(options))) {}
Client::~Client() = default;

void Client::Interrupt() { transport_->Interrupt(); }

absl::StatusOr<v1::ServiceStatus> Client::GetStatus() {
  return transport_->Call(&v1::StatusService::Stub::GetStatus, v1::GetStatusRequest());
}

// An upload cannot be retried, so it first waits for the service with GetStatus, which can.
absl::StatusOr<v1::Dataset> Client::UploadDataset(v1::UploadDatasetRequest options, Messages rest) {
  EMFOLD_RETURN_IF_ERROR(GetStatus().status());
  return transport_->Write(&Datasets::UploadDataset, std::move(options), rest);
}

absl::StatusOr<v1::Dataset> Client::LoadDataset(const v1::LoadDatasetRequest& request) {
  EMFOLD_RETURN_IF_ERROR(GetStatus().status());
  return transport_->CallAtLength(&Datasets::LoadDataset, request, /*can_repeat=*/false);
}

absl::StatusOr<v1::Dataset> Client::LoadLentFiles(const v1::LoadDatasetRequest& request) {
  return transport_->CallAtLength(&Datasets::LoadLentFiles, request, /*can_repeat=*/false);
}

absl::StatusOr<v1::Dataset> Client::GetDataset(const std::string& dataset) {
  return transport_->Call(&Datasets::GetDataset,
                          Naming(&v1::GetDatasetRequest::mutable_dataset, dataset));
}

absl::StatusOr<std::vector<v1::Dataset>> Client::ListDatasets() {
  return transport_->ListAll(&Datasets::ListDatasets, &v1::ListDatasetsResponse::datasets);
}

absl::Status Client::DeleteDataset(const std::string& dataset) {
  const auto request = Naming(&v1::DeleteDatasetRequest::mutable_dataset, dataset);
  return transport_->Delete(&Datasets::DeleteDataset, request);
}

absl::StatusOr<v1::Job> Client::SubmitFit(const v1::SubmitFitRequest& request) {
  return transport_->Call(&Jobs::SubmitFit, WithRequestId(request));
}

absl::StatusOr<v1::Job> Client::SubmitUpdate(const v1::SubmitUpdateRequest& request) {
  return transport_->Call(&Jobs::SubmitUpdate, WithRequestId(request));
}

absl::StatusOr<v1::Job> Client::SubmitScore(const v1::SubmitScoreRequest& request) {
  return transport_->Call(&Jobs::SubmitScore, WithRequestId(request));
}

absl::StatusOr<v1::Job> Client::GetJob(const std::string& job) {
  return transport_->Call(&Jobs::GetJob, Naming(&v1::GetJobRequest::mutable_job, job));
}

absl::StatusOr<std::vector<v1::Job>> Client::ListJobs() {
  return transport_->ListAll(&Jobs::ListJobs, &v1::ListJobsResponse::jobs);
}

absl::StatusOr<v1::Job> Client::CancelJob(const std::string& job) {
  return transport_->Call(&Jobs::CancelJob, Naming(&v1::CancelJobRequest::mutable_job, job));
}

absl::Status Client::DeleteJob(const std::string& job) {
  const auto request = Naming(&v1::DeleteJobRequest::mutable_job, job);
  return transport_->Delete(&Jobs::DeleteJob, request);
}

absl::StatusOr<v1::Job> Client::WatchJob(const std::string& job, Sink<v1::JobEvent> events) {
  v1::Job latest;
  auto request = Naming(&v1::WatchJobRequest::mutable_job, job);
  const auto note = [&](const v1::JobEvent& event) {
    request.set_after_sequence(event.sequence());
    if (event.has_job()) latest = event.job();
    return events(event);
  };
  EMFOLD_RETURN_IF_ERROR(transport_->Read(&Jobs::WatchJob, [&] { return request; }, note));
  return latest;
}

absl::Status Client::StreamScores(const std::string& job, Sink<v1::ScoredRows> rows) {
  auto request = Naming(&v1::StreamScoresRequest::mutable_job, job);
  const auto note = [&](const v1::ScoredRows& batch) {
    // A stream that was resumed at its very end gives one batch with no results.
    if (batch.offset() > 0 && CountResults(batch) == 0) return absl::OkStatus();
    request.set_offset(batch.offset() + CountResults(batch));
    return rows(batch);
  };
  return transport_->Read(&Jobs::StreamScores, [&] { return request; }, note);
}

absl::StatusOr<v1::AccumulateResponse> Client::Accumulate(const v1::AccumulateRequest& request) {
  return transport_->CallAtLength(&Jobs::Accumulate, request, /*can_repeat=*/true);
}

absl::StatusOr<v1::Histograms> Client::GetHistograms(const std::string& job) {
  return transport_->Call(&Jobs::GetHistograms,
                          Naming(&v1::GetHistogramsRequest::mutable_job, job));
}

absl::StatusOr<v1::Histograms> Client::BinDataset(const v1::BinDatasetRequest& request) {
  return transport_->CallAtLength(&Jobs::BinDataset, request, /*can_repeat=*/true);
}

absl::StatusOr<v1::Model> Client::GetModel(const std::string& model) {
  return transport_->Call(&Models::GetModel, Naming(&v1::GetModelRequest::mutable_model, model));
}

absl::StatusOr<std::vector<v1::Model>> Client::ListModels() {
  return transport_->ListAll(&Models::ListModels, &v1::ListModelsResponse::models);
}

absl::StatusOr<v1::Model> Client::ImportModel(const std::string& name, Source json) {
  EMFOLD_RETURN_IF_ERROR(GetStatus().status());
  const auto next = [json](v1::ImportModelRequest& message) -> absl::StatusOr<bool> {
    EMFOLD_ASSIGN_OR_RETURN(*message.mutable_content(), json());
    return !message.content().empty();
  };
  return transport_->Write(&Models::ImportModel,
                           Naming(&v1::ImportModelRequest::mutable_name, name), next);
}

absl::StatusOr<std::string> Client::ExportModel(const std::string& model) {
  return transport_->ReadText(&Models::ExportModel,
                              Naming(&v1::ExportModelRequest::mutable_model, model));
}

absl::StatusOr<std::vector<v1::GroupFit>> Client::ListGroups(const std::string& model) {
  std::vector<v1::GroupFit> groups;
  const auto begin = [&] {
    groups.clear();
    return std::optional(Naming(&v1::ListGroupsRequest::mutable_model, model));
  };
  EMFOLD_RETURN_IF_ERROR(
      transport_->Read(&Models::ListGroups, begin, [&](const v1::ListGroupsResponse& batch) {
        groups.insert(groups.end(), batch.groups().begin(), batch.groups().end());
        return absl::OkStatus();
      }));
  return groups;
}

absl::StatusOr<std::string> Client::ShowModel(const std::string& model) {
  return transport_->ReadText(&Models::ShowModel,
                              Naming(&v1::ShowModelRequest::mutable_model, model));
}

absl::StatusOr<v1::Summary> Client::GetSummary(const v1::GetSummaryRequest& request) {
  return transport_->Call(&Models::GetSummary, request);
}

absl::Status Client::DeleteModel(const std::string& model) {
  const auto request = Naming(&v1::DeleteModelRequest::mutable_model, model);
  return transport_->Delete(&Models::DeleteModel, request);
}

absl::Status Client::Sample(const v1::SampleRequest& request, Sink<v1::SampleResponse> rows) {
  // A retry draws the same messages again, and skips those that were delivered. That needs a model
  // id, since a name may have passed to another model.
  int64_t delivered = 0;
  int64_t received = 0;
  const auto begin = [&] {
    received = 0;
    return delivered == 0 || IsId(request.model(), kModelId) ? std::optional(request)
                                                             : std::nullopt;
  };
  return transport_->Read(&Models::Sample, begin, [&](const v1::SampleResponse& batch) {
    if (++received <= delivered) return absl::OkStatus();
    ++delivered;
    return rows(batch);
  });
}

absl::StatusOr<v1::ScoreRowsResponse> Client::ScoreRows(const v1::ScoreRowsRequest& request) {
  return transport_->Call(&Models::ScoreRows, request);
}

}  // namespace emfold
