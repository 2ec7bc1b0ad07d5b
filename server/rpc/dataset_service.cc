#include "emfold/v1/service.grpc.pb.h"
#include "grpc/grpc.h"
#include "server/jobs/upload.h"
#include "server/rpc/handlers.h"
#include "worker/runtime/shared_load.h"

namespace emfold {
namespace {

// Part of a file must never pass for the whole. Read returns false for a broken stream as for a
// finished one, and IsCancelled alone can lag behind it.
bool StreamBroke(grpc::ServerContext& context) {
  return grpc_call_failed_before_recv_message(context.c_call()) != 0 || context.IsCancelled();
}

template <typename Request>
absl::StatusOr<std::unique_ptr<Intake>> BeginIntake(const Backend& backend,
                                                    const Request& request) {
  return Intake::Begin(
      backend, {.name = request.name(), .replace = request.replace(), .append = request.append()},
      request.read_options());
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

class DatasetService final : public v1::DatasetService::Service {
 public:
  explicit DatasetService(const Backend& backend) : backend_(backend) {}

  grpc::Status UploadDataset(grpc::ServerContext* context,
                             grpc::ServerReader<v1::UploadDatasetRequest>* reader,
                             v1::Dataset* response) override {
    return Respond(response, [&]() -> absl::StatusOr<v1::Dataset> {
      v1::UploadDatasetRequest request;
      bool more = reader->Read(&request);
      EMFOLD_ASSIGN_OR_RETURN(const auto intake, BeginIntake(backend_, request));
      Upload upload(backend_, *intake);
      for (bool first = true; more; more = reader->Read(&request), first = false) {
        if (!first && (!request.name().empty() || request.replace() || request.append() ||
                       request.has_read_options())) {
          return BadInput("only the first message of an upload may carry the name and the options");
        }
        EMFOLD_RETURN_IF_ERROR(upload.Add(request));
      }
      if (StreamBroke(*context)) return CallerLeft();
      EMFOLD_RETURN_IF_ERROR(upload.Finish());
      return intake->Finish();
    });
  }

  grpc::Status LoadDataset(grpc::ServerContext* context, const v1::LoadDatasetRequest* request,
                           v1::Dataset* response) override {
    return Respond(response, [&]() -> absl::StatusOr<v1::Dataset> {
      EMFOLD_ASSIGN_OR_RETURN(std::vector<NamedFile> files,
                              FindFiles(backend_.data_root, *request));
      EMFOLD_ASSIGN_OR_RETURN(const auto intake, BeginIntake(backend_, *request));
      SharedLoad shared(std::move(files), intake->options());
      while (!shared.is_done()) {
        EMFOLD_RETURN_IF_ERROR(
            backend_.scheduler->Call([&] { return shared.Step(intake->load()); }));
        if (context->IsCancelled()) return CallerLeft();
      }
      return intake->Finish();
    });
  }

  grpc::Status GetDataset(grpc::ServerContext* /*context*/, const v1::GetDatasetRequest* request,
                          v1::Dataset* response) override {
    return Respond(response, [&]() -> absl::StatusOr<v1::Dataset> {
      EMFOLD_ASSIGN_OR_RETURN(const StoredDataset dataset,
                              backend_.catalog.FindDataset(request->dataset()));
      return dataset.info;
    });
  }

  grpc::Status ListDatasets(grpc::ServerContext* /*context*/,
                            const v1::ListDatasetsRequest* request,
                            v1::ListDatasetsResponse* response) override {
    return RespondWithPage(backend_.catalog, &Catalog::ListDatasets, *request, *response,
                           *response->mutable_datasets());
  }

  grpc::Status DeleteDataset(grpc::ServerContext* /*context*/,
                             const v1::DeleteDatasetRequest* request,
                             google::protobuf::Empty* /*response*/) override {
    return Handle([&] { return backend_.catalog.RemoveDataset(request->dataset()); });
  }

 private:
  const Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDatasetService(const Backend& backend) {
  return std::make_unique<DatasetService>(backend);
}

}  // namespace emfold
