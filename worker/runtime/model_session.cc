#include "worker/runtime/model_session.h"

#include <iterator>
#include <utility>

#include "proto/support/status.h"
#include "worker/runtime/model_passes.h"

namespace emfold {
namespace {

void Add(std::span<const double> parameters, Command::Parameters& message) {
  message.set_models(message.models() + 1);
  message.mutable_values()->Add(parameters.begin(), parameters.end());
}

std::span<const double> PartOf(std::span<const double> whole, size_t part, size_t parts) {
  return whole.subspan(whole.size() / parts * part, whole.size() / parts);
}

}  // namespace

absl::StatusOr<std::unique_ptr<ModelSession>> ModelSession::Open(Cluster& cluster, uint64_t dataset,
                                                                 const Model& model,
                                                                 const JobColumns& columns) {
  std::unique_ptr<ModelSession> session(new ModelSession(cluster));
  Command command;
  command.set_dataset(dataset);
  *command.mutable_open_model()->mutable_spec() = model.spec();
  command.mutable_open_model()->set_weights(columns.weights);
  command.mutable_open_model()->set_labels(columns.labels);
  EMFOLD_RETURN_IF_ERROR(session->Run(std::move(command)).status());
  return session;
}

ModelSession::~ModelSession() {
  Command command;
  command.mutable_close_model();
  Run(std::move(command)).IgnoreError();
}

absl::StatusOr<std::vector<ModelSession::Expectation>> ModelSession::Expect(
    std::span<const std::span<const double>> parameters) {
  Command command;
  for (const std::span<const double> values : parameters) Add(values, *command.mutable_expect());
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, Run(std::move(command)));
  std::vector<Expectation> expectations;
  for (size_t m = 0; m < parameters.size(); ++m) {
    const std::span<const double> sums = PartOf(result.total, m, parameters.size());
    expectations.push_back(
        {.log_likelihood = sums[0], .statistics = {sums.begin() + 1, sums.end()}});
  }
  return expectations;
}

absl::StatusOr<std::vector<std::vector<double>>> ModelSession::Assign(Command::Assign request) {
  const size_t starts = request.starts_size();
  Command command;
  *command.mutable_assign() = std::move(request);
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, Run(std::move(command)));
  std::vector<std::vector<double>> parts;
  for (size_t s = 0; s < starts; ++s) {
    const std::span<const double> part = PartOf(result.total, s, starts);
    parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

absl::StatusOr<ModelSession::ScoreTotals> ModelSession::Score(std::span<const double> parameters) {
  Command command;
  Add(parameters, *command.mutable_score_totals());
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, Run(std::move(command)));
  return ScoreTotals{.log_likelihood = result.total[kLogLikelihood],
                     .weight = result.total[kScoredWeight],
                     .weight_of_rows = result.total[kScoredRows],
                     .impossible_rows = static_cast<int64_t>(result.total[kImpossibleRows]),
                     .unseen_rows = static_cast<int64_t>(result.total[kUnseenRows])};
}

absl::StatusOr<std::vector<ResultLines>> ModelSession::ScoreRows(std::span<const double> parameters,
                                                                 const v1::ScoreOptions& options) {
  Command command;
  Command::ScoreRows& request = *command.mutable_score_rows();
  if (!std::exchange(is_scoring_rows_, true)) {
    request.mutable_parameters()->Add(parameters.begin(), parameters.end());
    *request.mutable_options() = options;
  }
  EMFOLD_ASSIGN_OR_RETURN(Cluster::Result result, Run(std::move(command)));
  std::vector<ResultLines> parts;
  for (Reply::Lines& sent : *result.reply.mutable_lines()) {
    parts.push_back({.positions = {sent.positions().begin(), sent.positions().end()},
                     .lines = {.starts = {sent.starts().begin(), sent.starts().end()},
                               .bytes = std::move(*sent.mutable_text())},
                     .cells_left_missing = sent.cells_left_missing()});
  }
  return parts;
}

absl::StatusOr<Cluster::Result> ModelSession::Run(Command command) {
  command.set_model(handle_);
  return cluster_.Run(command);
}

}  // namespace emfold
