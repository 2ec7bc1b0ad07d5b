#include "emfold/v1/service.grpc.pb.h"
#include "grpc/grpc.h"
#include "server/jobs/upload.h"
#include "server/rpc/handlers.h"

namespace emfold {
namespace {

// Part of a file must never pass for the whole. Read returns false for a broken stream as for a
// finished one, and IsCancelled alone can lag behind it.
bool StreamBroke(grpc::ServerContext& context) {
  return grpc_call_failed_before_recv_message(context.c_call()) != 0 || context.IsCancelled();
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
      EMFOLD_ASSIGN_OR_RETURN(const auto upload, Upload::Begin(backend_, request));
      for (bool first = true; more; more = reader->Read(&request), first = false) {
        if (!first &&
            (!request.name().empty() || request.replace() || request.has_read_options())) {
          return BadInput("only the first message of an upload may carry the name and the options");
        }
        EMFOLD_RETURN_IF_ERROR(upload->Add(request.content()));
      }
      if (StreamBroke(*context)) return CallerLeft();
      return upload->Finish();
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
