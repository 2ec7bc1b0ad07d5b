// The handlers of v1::ModelService. They run on rank 0 alone, and so never wait for a round.

#include <algorithm>
#include <functional>
#include <optional>

#include "emfold/v1/service.grpc.pb.h"
#include "proto/cpp/support/text.h"
#include "server/backend/models.h"
#include "server/backend/summaries.h"
#include "server/fit/plan/fitted_data.h"
#include "server/fit/summaries/parameter_tree.h"
#include "server/load/score_table.h"
#include "server/rpc/handlers.h"
#include "server/rpc/raw_request.h"
#include "worker/model/file/model_file.h"
#include "worker/model/results/sampler.h"

namespace emfold {
namespace {

// Well under the 4 MiB that a client accepts by default.
constexpr int64_t kMessageBytes = int64_t{1} << 20U;

// What an out-of-memory error says needed the memory.
constexpr const char* kCall = "this call, with its model,";

absl::Status StreamSample(const StoredModel& model, const v1::SampleRequest& request,
                          CallMemory& memory, grpc::ServerWriter<v1::SampleResponse>& writer) {
  EMFOLD_ASSIGN_OR_RETURN(Sampler sampler, Sampler::Begin(model.distribution, request));
  const int64_t bytes = model.bytes + sampler.WorkingBytes(kMessageBytes);
  EMFOLD_RETURN_IF_ERROR(memory.GrowTo(bytes));
  memory.ShrinkTo(bytes);
  do {
    v1::SampleResponse response;
    EMFOLD_ASSIGN_OR_RETURN(*response.mutable_rows(), sampler.Next(kMessageBytes));
    ApplyLabelTypes(model.info.fitted_data(), *response.mutable_rows());
    if (!writer.Write(response)) return CallerLeft();
  } while (!sampler.is_done());
  return absl::OkStatus();
}

// `write_text` makes a model's text, and hands each piece to the function that it is given.
template <typename Response, typename WriteText>
absl::Status StreamText(const StoredModel& model, CallMemory& memory,
                        grpc::ServerWriter<Response>& writer, WriteText write_text) {
  // A piece is held as text, as a message and as bytes to send.
  const int64_t bytes = model.bytes + (3 * std::min(kMessageBytes, model.bytes));
  EMFOLD_RETURN_IF_ERROR(memory.GrowTo(bytes));
  memory.ShrinkTo(bytes);
  bool is_read = true;
  write_text([&](absl::string_view text) {
    Response piece;
    piece.set_content(text.data(), text.size());
    is_read = writer.Write(piece);
    return is_read;
  });
  return is_read ? absl::OkStatus() : CallerLeft();
}

absl::Status StreamModelFile(const StoredModel& model, CallMemory& memory,
                             grpc::ServerWriter<v1::ExportModelResponse>& writer) {
  return StreamText(model, memory, writer,
                    [&model](auto send) { emfold::ExportModel(model, send); });
}

void WriteParametersOfGroups(const StoredModel& model,
                             absl::FunctionRef<bool(absl::string_view)> send) {
  for (const char* gap = ""; const std::string& bytes : *model.strata) {
    const StratumRecord record = ParseStratum(bytes);
    if (!record.has_model()) continue;
    if (!send(absl::StrCat(std::exchange(gap, "\n"), Printable(model.info.by_column()), " = ",
                           Quoted(record.fit().by()), "\n")))
      return;
    const ModelRecord& own = record.model();
    WriteParameterTree(own.spec(),
                       Estimates(own.spec(), own.has_uncertainty() ? &own.uncertainty() : nullptr),
                       RunningStatisticsOf(own).nodes, send);
  }
}

absl::Status StreamParameterTree(const StoredModel& model, CallMemory& memory,
                                 grpc::ServerWriter<v1::ShowModelResponse>& writer) {
  return StreamText(model, memory, writer, [&model](auto send) {
    if (model.strata != nullptr) {
      WriteParametersOfGroups(model, send);
      return;
    }
    const v1::ModelSpec& spec = model.distribution->spec();
    WriteParameterTree(spec, Estimates(spec, model.uncertainty.get()), model.running->nodes, send);
  });
}

absl::Status StreamGroups(const StoredModel& model,
                          grpc::ServerWriter<v1::ListGroupsResponse>& writer) {
  if (model.strata == nullptr) return BadInput("the model was not fitted by groups; see by_column");
  v1::ListGroupsResponse response;
  int64_t bytes = 0;
  for (const std::string& record : *model.strata) {
    const v1::GroupFit& group = *response.add_groups() = ParseStratum(record).fit();
    bytes += static_cast<int64_t>(group.ByteSizeLong());
    if (bytes < kMessageBytes / 4 && &record != &model.strata->back()) continue;
    if (!writer.Write(response)) return CallerLeft();
    response.Clear();
    bytes = 0;
  }
  return absl::OkStatus();
}

// gRPC would send a unary response after its handler has returned, and so after its memory has been
// given to others. GetModel and ScoreRows therefore send their own.
using ModelServiceBase =
    v1::ModelService::WithStreamedUnaryMethod_GetModel<v1::ModelService::Service>;

template <typename Response, typename Call>
absl::Status Send(const Response& response, Call& call) {
  // A small response travels together with the status.
  grpc::WriteOptions options;
  if (response.ByteSizeLong() < kMessageBytes / 4) options.set_last_message();
  return call.Write(response, options) ? absl::OkStatus() : CallerLeft();
}

class ModelService final : public ModelServiceBase {
 public:
  ModelService(const Backend& backend, CallAdmission& admission)
      : backend_(backend), models_(backend.catalog.models()), admission_(admission) {
    MarkMethodStreamed(
        IndexOfMethod(v1::ModelService::service_full_name(), "ScoreRows"),
        NewRawHandler<v1::ScoreRowsResponse>(std::bind_front(&ModelService::ScoreRawRows, this)));
  }

  grpc::Status StreamedGetModel(
      grpc::ServerContext* context,
      grpc::ServerUnaryStreamer<v1::GetModelRequest, v1::Model>* call) override {
    return admission_.Handle(context, CallAdmission::Kind::kBrief, [&] {
      v1::GetModelRequest request;
      if (!call->Read(&request)) return UnreadableRequest();
      return WithModel(context, request.model(), [&](const StoredModel& model, CallMemory& memory) {
        if (model.strata != nullptr) return Send(model.info, *call);
        const v1::ModelSpec& spec = model.distribution->spec();
        const int64_t of_errors =
            model.uncertainty == nullptr
                ? 0
                : static_cast<int64_t>(2 * model.uncertainty->SpaceUsedLong());
        EMFOLD_RETURN_IF_ERROR(memory.GrowTo(model.bytes + model.spec_bytes + of_errors +
                                             static_cast<int64_t>(spec.ByteSizeLong())));
        v1::Model response = model.info;
        *response.mutable_spec() = spec;
        if (model.uncertainty != nullptr) *response.mutable_uncertainty() = *model.uncertainty;
        return Send(response, *call);
      });
    });
  }

  grpc::Status ListModels(grpc::ServerContext* context, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* response) override {
    return admission_.Handle(context, CallAdmission::Kind::kBrief, [&] {
      return FillPage(models_, *request, *response, *response->mutable_models());
    });
  }

  grpc::Status ListGroups(grpc::ServerContext* context, const v1::ListGroupsRequest* request,
                          grpc::ServerWriter<v1::ListGroupsResponse>* writer) override {
    return admission_.Handle(context, CallAdmission::Kind::kStream, [&] {
      return WithModel(context, request->model(),
                       [&](const StoredModel& model, CallMemory& /*memory*/) {
                         return StreamGroups(model, *writer);
                       });
    });
  }

  grpc::Status ImportModel(grpc::ServerContext* context,
                           grpc::ServerReader<v1::ImportModelRequest>* reader,
                           v1::Model* response) override {
    return admission_.Respond(
        context, response,
        [&]() -> absl::StatusOr<v1::Model> {
          v1::ImportModelRequest request;
          const auto next = [&] {
            return admission_.AwaitMessage(context, [&] { return reader->Read(&request); });
          };
          bool more = next();
          const std::string name = request.name();
          std::string part;
          const auto next_part = [&]() -> std::optional<absl::string_view> {
            if (!more) return std::nullopt;
            part = std::move(*request.mutable_content());
            more = next();
            return part;
          };
          CallMemory memory(backend_, "reading the model file", WhileCallerWaits(context));
          return emfold::ImportModel(backend_, name, next_part, memory);
        },
        CallAdmission::Kind::kLoad);
  }

  grpc::Status ExportModel(grpc::ServerContext* context, const v1::ExportModelRequest* request,
                           grpc::ServerWriter<v1::ExportModelResponse>* writer) override {
    return admission_.Handle(context, CallAdmission::Kind::kStream, [&] {
      return WithModel(context, request->model(),
                       [&](const StoredModel& model, CallMemory& memory) {
                         return StreamModelFile(model, memory, *writer);
                       });
    });
  }

  grpc::Status ShowModel(grpc::ServerContext* context, const v1::ShowModelRequest* request,
                         grpc::ServerWriter<v1::ShowModelResponse>* writer) override {
    return admission_.Handle(context, CallAdmission::Kind::kStream, [&] {
      return WithModel(context, request->model(),
                       [&](const StoredModel& model, CallMemory& memory) {
                         return StreamParameterTree(model, memory, *writer);
                       });
    });
  }

  grpc::Status GetSummary(grpc::ServerContext* context, const v1::GetSummaryRequest* request,
                          v1::Summary* response) override {
    return admission_.Respond(context, response, [&] {
      CallMemory memory(backend_, kCall, WhileCallerWaits(context));
      return emfold::GetSummary(backend_.catalog, *request, memory);
    });
  }

  grpc::Status DeleteModel(grpc::ServerContext* context, const v1::DeleteModelRequest* request,
                           google::protobuf::Empty* /*response*/) override {
    return admission_.Handle(context, CallAdmission::Kind::kBrief,
                             [&] { return models_.Remove(request->model()); });
  }

  grpc::Status Sample(grpc::ServerContext* context, const v1::SampleRequest* request,
                      grpc::ServerWriter<v1::SampleResponse>* writer) override {
    return admission_.Handle(context, CallAdmission::Kind::kStream, [&] {
      return WithModel(
          context, request->model(),
          [&](const StoredModel& model, CallMemory& memory) {
            return StreamSample(model, *request, memory, *writer);
          },
          ModelKinds::kSingle);
    });
  }

 private:
  grpc::Status ScoreRawRows(grpc::ServerContext* context, RawCall<v1::ScoreRowsResponse>* call) {
    return admission_.Handle(context, CallAdmission::Kind::kBrief, [&] {
      RawRequest raw;
      if (!raw.Read(*call)) return UnreadableRequest();
      const int64_t of_request =
          raw.size() + raw.ParsedBytes(v1::ScoreRowsRequest::kRowsFieldNumber);
      CallMemory memory(backend_, kCall, WhileCallerWaits(context));
      return memory.Run([&]() -> absl::Status {
        int64_t held = of_request;
        const auto make_room = [&](int64_t bytes) { return memory.GrowTo(held + bytes); };
        EMFOLD_RETURN_IF_ERROR(make_room(0));
        v1::ScoreRowsRequest request;
        EMFOLD_RETURN_IF_ERROR(raw.Parse(request));
        EMFOLD_ASSIGN_OR_RETURN(const StoredModel model, models_.Find(request.model(), make_room));
        held += model.bytes;
        EMFOLD_ASSIGN_OR_RETURN(const v1::ScoreRowsResponse response,
                                ScoreTable(*model.distribution, request.rows(),
                                           request.read_options(), request.options(), make_room));
        return Send(response, *call);
      });
    });
  }

  // Runs `work` on the named model. If memory is short, waits for it and runs `work` again.
  absl::Status WithModel(const grpc::ServerContext* context, const std::string& name,
                         absl::FunctionRef<absl::Status(const StoredModel&, CallMemory&)> work,
                         ModelKinds kinds = ModelKinds::kAny) const {
    CallMemory memory(backend_, kCall, WhileCallerWaits(context));
    return memory.Run([&]() -> absl::Status {
      EMFOLD_ASSIGN_OR_RETURN(const StoredModel model,
                              models_.Find(name, memory.AsMakeRoom(), kinds));
      return work(model, memory);
    });
  }

  const Backend& backend_;
  ModelCatalog& models_;
  CallAdmission& admission_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeModelService(const Backend& backend, CallAdmission& admission) {
  return std::make_unique<ModelService>(backend, admission);
}

}  // namespace emfold
