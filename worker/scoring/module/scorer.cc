#include "worker/scoring/module/scorer.h"

#include <algorithm>
#include <exception>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "worker/model/file/model_file.h"
#include "worker/scoring/local_scorer.h"

struct EmfoldModel {
  absl::StatusOr<emfold::ScoringModel> scoring;
};

struct EmfoldCall {
  absl::StatusOr<emfold::LocalScorer> scorer;
  std::vector<std::string> kept_lines;
  std::string message;
};

namespace emfold {
namespace {

// No exception may reach a caller in another language.
template <typename Work>
auto WithoutExceptions(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory; score fewer rows at a time");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

// `work` returns the serialised message, or an error.
template <typename Work>
void Answer(EmfoldCall& call, EmfoldReply& reply, Work work) {
  absl::StatusOr<std::string> message = WithoutExceptions(work);
  reply.code = static_cast<int64_t>(message.status().code());
  call.message = message.ok() ? *std::move(message) : std::string(message.status().message());
  reply.message = {.data = call.message.data(), .size = std::ssize(call.message)};
}

absl::StatusOr<ScoringModel> OpenModelFile(std::string text) {
  EMFOLD_ASSIGN_OR_RETURN(ModelFile file, ReadModelFile(std::move(text)));
  if (!file.groups.empty())
    return BadInput("this file has a model for each group; open it with load_groups");
  EMFOLD_ASSIGN_OR_RETURN(auto distribution, Distribution::Build(std::move(file.spec)));
  return ScoringModel(std::move(distribution));
}

std::vector<NumberView> ViewsOf(std::span<const EmfoldMatrix> matrices) {
  std::vector<NumberView> views;
  for (const EmfoldMatrix& matrix : matrices) {
    for (int64_t j = 0; j < matrix.columns; ++j) {
      views.push_back(
          {.first = matrix.cells == nullptr ? nullptr : matrix.cells + (j * matrix.column_stride),
           .stride = matrix.row_stride,
           .is_float = std::cmp_equal(matrix.cell_size, sizeof(float))});
    }
  }
  return views;
}

absl::StatusOr<LocalScorer> OpenScorer(const ScoringModel& model, const EmfoldRequest& request) {
  v1::ScoreRowsRequest outline;
  const bool is_read =
      outline.ParseFromArray(request.outline.data, static_cast<int>(request.outline.size));
  GivenTable given = {.outline = std::move(*outline.mutable_rows()),
                      .options = std::move(*outline.mutable_read_options()),
                      .rows = request.rows,
                      .views = ViewsOf(std::span(request.matrices, request.matrix_count))};
  if (!is_read || std::ssize(given.views) != given.outline.columns_size())
    return absl::InternalError("the outline does not match the columns");
  for (const EmfoldBytes& batch : std::span(request.batches, request.batch_count))
    given.batches.emplace_back(batch.data, batch.size);
  v1::SubmitScoreRequest job;
  job.mutable_weight_column()->append(request.weights.data, request.weights.size);
  *job.mutable_options() = std::move(*outline.mutable_options());
  return LocalScorer::Open(model, given, std::move(job), static_cast<int>(request.max_threads));
}

struct ResultArrays {
  double* log_density;
  int64_t* component;
  double* posteriors;

  bool is_empty() const {
    return log_density == nullptr && component == nullptr && posteriors == nullptr;
  }

  void Fill(const v1::ScoredRows& rows, std::span<const int64_t> positions) const {
    const int components = rows.components();
    for (int i = 0; const int64_t position : positions) {
      if (log_density != nullptr) log_density[position] = rows.log_density(i);
      if (component != nullptr) component[position] = rows.component(i);
      if (posteriors != nullptr) {
        std::copy_n(rows.posteriors().data() + (i * components), components,
                    posteriors + (position * components));
      }
      ++i;
    }
  }
};

absl::StatusOr<std::string> ScoreRows(EmfoldCall& call, const ResultArrays& arrays) {
  const ResultFormat& whole = call.scorer->format();
  const bool with_posteriors = arrays.is_empty() || arrays.posteriors != nullptr;
  const ResultFormat format = with_posteriors ? whole : whole.WithoutPosteriors();
  if (arrays.is_empty()) call.kept_lines.resize(format.lines());
  const auto take = [&](const ResultLines& results) {
    if (!arrays.is_empty()) {
      arrays.Fill(format.Decode(/*offset=*/0, results.lines), results.positions);
      return;
    }
    for (int64_t i = 0; const int64_t position : results.positions)
      call.kept_lines[position] = std::string(results.lines[i++]);
  };
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<std::string> warnings,
                          call.scorer->ScoreRows(with_posteriors, take));
  v1::ScoreRowsResponse response;
  *response.mutable_scores() = whole.header();
  for (const std::string& warning : warnings) response.add_warnings(warning);
  return response.SerializeAsString();
}

}  // namespace
}  // namespace emfold

int64_t emfold_interface_version() { return 1; }

EmfoldModel* emfold_open_model(const char* text, int64_t size) {
  return new (std::nothrow) EmfoldModel{
      emfold::WithoutExceptions([&] { return emfold::OpenModelFile(std::string(text, size)); })};
}

void emfold_close_model(EmfoldModel* model) { delete model; }

EmfoldCall* emfold_open_call(const EmfoldModel* model, const EmfoldRequest* request,
                             EmfoldReply* reply) {
  auto* const call = new (std::nothrow) EmfoldCall;
  if (call == nullptr) return nullptr;
  emfold::Answer(*call, *reply, [&]() -> absl::StatusOr<std::string> {
    EMFOLD_RETURN_IF_ERROR(model->scoring.status());
    call->scorer = emfold::OpenScorer(*model->scoring, *request);
    EMFOLD_RETURN_IF_ERROR(call->scorer.status());
    reply->results = call->scorer->format().lines();
    reply->components = call->scorer->format().header().components();
    return "";
  });
  return call;
}

void emfold_close_call(EmfoldCall* call) { delete call; }

void emfold_score_total(EmfoldCall* call, EmfoldReply* reply) {
  emfold::Answer(*call, *reply, [&]() -> absl::StatusOr<std::string> {
    EMFOLD_ASSIGN_OR_RETURN(const emfold::v1::ScoreResult result, call->scorer->ScoreTotal());
    return result.SerializeAsString();
  });
}

// NOLINTBEGIN(readability-non-const-parameter): ResultArrays::Fill writes to them.
void emfold_score_rows(EmfoldCall* call, double* log_density, int64_t* component,
                       double* posteriors, EmfoldReply* reply) {
  emfold::Answer(*call, *reply, [&] {
    return emfold::ScoreRows(
        *call, {.log_density = log_density, .component = component, .posteriors = posteriors});
  });
}
// NOLINTEND(readability-non-const-parameter)

void emfold_read_rows(EmfoldCall* call, int64_t begin, int64_t end, EmfoldReply* reply) {
  emfold::Answer(*call, *reply, [&]() -> absl::StatusOr<std::string> {
    emfold::Texts lines;
    for (int64_t i = begin; i < end; ++i) lines.Add(std::exchange(call->kept_lines[i], {}));
    return call->scorer->format().Decode(begin, lines).SerializeAsString();
  });
}
