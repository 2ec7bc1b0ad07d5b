#include <algorithm>

#include "emfold/v1/service.grpc.pb.h"
#include "server/jobs/models.h"
#include "server/rpc/handlers.h"
#include "server/store/model_file.h"
#include "worker/model/results/sampler.h"
#include "worker/runtime/score_table.h"

namespace emfold {
namespace {

// Well under the 4 MiB that a client accepts by default.
constexpr size_t kMessageBytes = size_t{1} << 20U;
constexpr size_t kLargestModelFile = size_t{1} << 30U;

absl::Status StreamSample(std::shared_ptr<const Distribution> distribution,
                          const v1::SampleRequest& request,
                          grpc::ServerWriter<v1::SampleResponse>& writer) {
  EMFOLD_ASSIGN_OR_RETURN(Sampler sampler, Sampler::Begin(std::move(distribution), request));
  do {
    v1::SampleResponse response;
    EMFOLD_ASSIGN_OR_RETURN(*response.mutable_rows(), sampler.Next(kMessageBytes));
    if (!writer.Write(response)) return CallerLeft();
  } while (!sampler.is_done());
  return absl::OkStatus();
}

class ModelService final : public v1::ModelService::Service {
 public:
  explicit ModelService(const Backend& backend) : catalog_(backend.catalog) {}

  grpc::Status GetModel(grpc::ServerContext* /*context*/, const v1::GetModelRequest* request,
                        v1::Model* response) override {
    return Respond(response, [&]() -> absl::StatusOr<v1::Model> {
      EMFOLD_ASSIGN_OR_RETURN(StoredModel model, catalog_.FindModel(request->model()));
      *model.info.mutable_spec() = model.distribution->spec();
      return model.info;
    });
  }

  grpc::Status ListModels(grpc::ServerContext* /*context*/, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* response) override {
    return RespondWithPage(catalog_, &Catalog::ListModels, *request, *response,
                           *response->mutable_models());
  }

  grpc::Status ImportModel(grpc::ServerContext* /*context*/,
                           grpc::ServerReader<v1::ImportModelRequest>* reader,
                           v1::Model* response) override {
    return Respond(response, [&]() -> absl::StatusOr<v1::Model> {
      v1::ImportModelRequest request;
      bool more = reader->Read(&request);
      const std::string name = request.name();
      std::string text;
      for (; more; more = reader->Read(&request)) {
        text += request.content();
        if (text.size() > kLargestModelFile) return BadInput("a model file may hold at most 1 GiB");
      }
      return emfold::ImportModel(catalog_, name, text);
    });
  }

  grpc::Status ExportModel(grpc::ServerContext* /*context*/, const v1::ExportModelRequest* request,
                           grpc::ServerWriter<v1::ExportModelResponse>* writer) override {
    return Handle([&]() -> absl::Status {
      EMFOLD_ASSIGN_OR_RETURN(const StoredModel model, catalog_.FindModel(request->model()));
      const std::string text = WriteModelFile(model.distribution->spec(), *model.running);
      v1::ExportModelResponse piece;
      for (size_t first = 0; first < text.size(); first += kMessageBytes) {
        piece.set_content(text.substr(first, kMessageBytes));
        if (!writer->Write(piece)) return CallerLeft();
      }
      return absl::OkStatus();
    });
  }

  grpc::Status DeleteModel(grpc::ServerContext* /*context*/, const v1::DeleteModelRequest* request,
                           google::protobuf::Empty* /*response*/) override {
    return Handle([&] { return catalog_.RemoveModel(request->model()); });
  }

  grpc::Status Sample(grpc::ServerContext* /*context*/, const v1::SampleRequest* request,
                      grpc::ServerWriter<v1::SampleResponse>* writer) override {
    return Handle([&]() -> absl::Status {
      EMFOLD_ASSIGN_OR_RETURN(const StoredModel model, catalog_.FindModel(request->model()));
      return StreamSample(model.distribution, *request, *writer);
    });
  }

  grpc::Status ScoreRows(grpc::ServerContext* /*context*/, const v1::ScoreRowsRequest* request,
                         v1::ScoreRowsResponse* response) override {
    return Respond(response->mutable_scores(), [&]() -> absl::StatusOr<v1::ScoredRows> {
      EMFOLD_ASSIGN_OR_RETURN(const StoredModel model, catalog_.FindModel(request->model()));
      return ScoreTable(*model.distribution, request->rows(), request->read_options(),
                        request->options());
    });
  }

 private:
  Catalog& catalog_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeModelService(const Backend& backend) {
  return std::make_unique<ModelService>(backend);
}

}  // namespace emfold
