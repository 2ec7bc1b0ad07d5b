// The handlers of v1::DatasetService.

#include <functional>

#include "emfold/v1/service.grpc.pb.h"
#include "grpc/grpc.h"
#include "proto/cpp/support/text.h"
#include "server/backend/upload.h"
#include "server/rpc/handlers.h"
#include "server/rpc/raw_request.h"

namespace emfold {
namespace {

// Whether an upload was cut off, in which case its rows must not become a dataset. Read returns
// false for a broken stream as for a finished one, and IsCancelled alone can lag behind it.
bool StreamBroke(grpc::ServerContext& context) {
  return grpc_call_failed_before_recv_message(context.c_call()) != 0 || context.IsCancelled();
}

bool HasOptions(const v1::UploadDatasetRequest& request) {
  return !request.name().empty() || request.replace() || request.append() ||
         !request.request_id().empty() || request.has_read_options();
}

template <typename Request>
absl::StatusOr<std::unique_ptr<Ingestion>> BeginIngestion(const Backend& backend,
                                                          const Request& request,
                                                          const grpc::ServerContext* context) {
  return Ingestion::Begin(backend,
                          {.name = request.name(),
                           .replace = request.replace(),
                           .append = request.append(),
                           .request_id = request.request_id()},
                          request.read_options(), WhileCallerWaits(context));
}

absl::StatusOr<std::vector<NamedFile>> FindFiles(const std::filesystem::path& root,
                                                 const v1::LoadDatasetRequest& request) {
  if (root.empty()) {
    return absl::FailedPreconditionError(
        "the service reads no files of its own; start it with --data-root DIR, or leave --remote "
        "out to upload the file");
  }
  if (request.paths().empty())
    return BadInput("name at least one path under the service's --data-root");
  std::vector<NamedFile> files;
  for (const std::string& pattern : request.paths()) {
    EMFOLD_ASSIGN_OR_RETURN(const std::vector<NamedFile> found, FindUnderRoot(root, pattern));
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

absl::StatusOr<std::vector<NamedFile>> NameLentFiles(const std::vector<Descriptor>& lent,
                                                     const v1::LoadDatasetRequest& request) {
  constexpr size_t kLongestName = 1000;
  // The kernel drops the descriptors for which this process has no room.
  if (std::ssize(lent) != request.paths_size()) {
    return absl::FailedPreconditionError(
        absl::StrCat(Counted(std::ssize(lent), "file"), " arrived for ",
                     Counted(request.paths_size(), "name"), "; upload them"));
  }
  std::vector<NamedFile> files;
  for (int i = 0; const Descriptor& descriptor : lent) {
    NamedFile& file = files.emplace_back();
    file.name = std::string(StartOf(request.paths(i++), kLongestName));
    EMFOLD_ASSIGN_OR_RETURN(file.file, ShareLentFile(descriptor.number()));
  }
  return files;
}

class DatasetService final : public v1::DatasetService::Service {
 public:
  DatasetService(const Backend& backend, CallAdmission& admission, LoanDesk* loans)
      : backend_(backend),
        datasets_(backend.catalog.datasets()),
        admission_(admission),
        loans_(loans) {
    MarkMethodStreamed(
        IndexOfMethod(v1::DatasetService::service_full_name(), "UploadDataset"),
        NewRawHandler<v1::Dataset>(std::bind_front(&DatasetService::UploadRaw, this)));
  }

  grpc::Status LoadDataset(grpc::ServerContext* context, const v1::LoadDatasetRequest* request,
                           v1::Dataset* response) override {
    const auto load = [&]() -> absl::StatusOr<v1::Dataset> {
      EMFOLD_ASSIGN_OR_RETURN(const std::vector<NamedFile> files,
                              FindFiles(backend_.residency.sources().data_root, *request));
      EMFOLD_ASSIGN_OR_RETURN(const auto ingestion, BeginIngestion(backend_, *request, context));
      return ingestion->LoadRemote(files);
    };
    return admission_.Respond(context, response, load, CallAdmission::Kind::kLoad);
  }

  grpc::Status LoadLentFiles(grpc::ServerContext* context, const v1::LoadDatasetRequest* request,
                             v1::Dataset* response) override {
    const auto load = [&]() -> absl::StatusOr<v1::Dataset> {
      if (loans_ == nullptr)
        return absl::FailedPreconditionError("this service borrows no files; upload them");
      EMFOLD_ASSIGN_OR_RETURN(const std::vector<Descriptor> lent,
                              loans_->Collect(request->request_id()));
      EMFOLD_ASSIGN_OR_RETURN(const std::vector<NamedFile> files, NameLentFiles(lent, *request));
      EMFOLD_ASSIGN_OR_RETURN(const auto ingestion, BeginIngestion(backend_, *request, context));
      return ingestion->LoadLent(files);
    };
    return admission_.Respond(context, response, load, CallAdmission::Kind::kLoad);
  }

  grpc::Status GetDataset(grpc::ServerContext* context, const v1::GetDatasetRequest* request,
                          v1::Dataset* response) override {
    return admission_.Respond(context, response, [&]() -> absl::StatusOr<v1::Dataset> {
      EMFOLD_ASSIGN_OR_RETURN(v1::Dataset dataset, datasets_.Find(request->dataset()));
      backend_.residency.FillInShards(dataset);
      return dataset;
    });
  }

  grpc::Status ListDatasets(grpc::ServerContext* context, const v1::ListDatasetsRequest* request,
                            v1::ListDatasetsResponse* response) override {
    return admission_.Handle(context, CallAdmission::Kind::kBrief, [&] {
      EMFOLD_RETURN_IF_ERROR(
          FillPage(datasets_, *request, *response, *response->mutable_datasets()));
      for (v1::Dataset& dataset : *response->mutable_datasets())
        backend_.residency.FillInShards(dataset);
      return absl::OkStatus();
    });
  }

  grpc::Status DeleteDataset(grpc::ServerContext* context, const v1::DeleteDatasetRequest* request,
                             google::protobuf::Empty* /*response*/) override {
    return admission_.Handle(context, CallAdmission::Kind::kBrief, [&] {
      EMFOLD_RETURN_IF_ERROR(datasets_.Remove(request->dataset()));
      FreeRemovedDatasets(backend_);
      return absl::OkStatus();
    });
  }

 private:
  grpc::Status UploadRaw(grpc::ServerContext* context, RawCall<v1::Dataset>* call) {
    return admission_.Handle(context, CallAdmission::Kind::kLoad, [&]() -> absl::Status {
      Upload upload(backend_, WhileCallerWaits(context));
      for (bool first = true, has_message = true; has_message; first = false) {
        EMFOLD_RETURN_IF_ERROR(upload.AwaitBuffers());
        RawRequest raw;
        has_message = admission_.AwaitMessage(context, [&] { return raw.Read(*call); });
        // A batch that grows by more than this when parsed does not fit in an upload's buffers, so
        // only one such batch is handled at a time.
        constexpr int64_t kMaxGrowth = 2'000'000;
        const absl::MutexLockMaybe alone(
            raw.ParsedBytes(v1::UploadDatasetRequest::kBatchFieldNumber) > raw.size() + kMaxGrowth
                ? &one_large_batch_
                : nullptr);
        v1::UploadDatasetRequest request;
        EMFOLD_RETURN_IF_ERROR(std::exchange(raw, {}).Parse(request));
        if (first) {
          EMFOLD_ASSIGN_OR_RETURN(auto ingestion, BeginIngestion(backend_, request, context));
          EMFOLD_RETURN_IF_ERROR(upload.Begin(std::move(ingestion)));
        } else if (HasOptions(request)) {
          return BadInput("only the first message of an upload may carry the name and the options");
        }
        if (has_message) EMFOLD_RETURN_IF_ERROR(upload.Add(request));
      }
      if (StreamBroke(*context)) return CallerLeft();
      EMFOLD_ASSIGN_OR_RETURN(const v1::Dataset dataset, upload.Finish());
      call->WriteLast(dataset, {});
      return absl::OkStatus();
    });
  }

  const Backend& backend_;
  DatasetCatalog& datasets_;
  CallAdmission& admission_;
  LoanDesk* loans_;
  absl::Mutex one_large_batch_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDatasetService(const Backend& backend, CallAdmission& admission,
                                                  LoanDesk* loans) {
  return std::make_unique<DatasetService>(backend, admission, loans);
}

}  // namespace emfold
