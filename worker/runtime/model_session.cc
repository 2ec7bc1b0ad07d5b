#include "worker/runtime/model_session.h"

#include <iterator>
#include <utility>

#include "proto/support/status.h"
#include "worker/runtime/model_passes.h"

namespace emfold {
namespace {

ModelSession::Expectation ReadExpectation(std::span<const double> sums) {
  return {.log_likelihood = sums.back(), .statistics = sums.first(sums.size() - 1)};
}

ModelSession::ScoreTotals ReadTotals(std::span<const double> sums) {
  return {.log_likelihood = sums[kLogLikelihood],
          .weight = sums[kScoredWeight],
          .weight_of_rows = sums[kScoredRows],
          .entropy = sums[kEntropy],
          .impossible_rows = static_cast<int64_t>(sums[kImpossibleRows]),
          .unseen_rows = static_cast<int64_t>(sums[kUnseenRows])};
}

std::span<const double> ReadAsItIs(std::span<const double> sums) { return sums; }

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

template <typename Result>
void ModelSession::Add(Round& round, Command::Round::Part part, size_t riders,
                       Result (*read)(std::span<const double>), Receiver<Result> receive) const {
  part.set_model(handle_);
  round.Add(std::move(part),
            [riders, read, receive = std::move(receive)](std::span<const double> total) {
              const size_t size = total.size() / riders;
              std::vector<Result> results;
              results.reserve(riders);
              for (size_t rider = 0; rider < riders; ++rider)
                results.push_back(read(total.subspan(rider * size, size)));
              return receive(results);
            });
}

void ModelSession::Expect(Round& round, const std::vector<Rider>& riders,
                          Receiver<Expectation> receive) const {
  Command::Round::Part part;
  for (const auto& [parameters, is_tentative, split] : riders) {
    Command::Riders::Rider& sent = *part.mutable_expect()->add_riders();
    sent.mutable_parameters()->Add(parameters.begin(), parameters.end());
    sent.set_is_tentative(is_tentative);
    for (const int number : {split.node, split.copy, split.first, split.second})
      sent.add_split(number);
  }
  Add(round, std::move(part), riders.size(), ReadExpectation, std::move(receive));
}

void ModelSession::Assign(Round& round, Command::Assign request,
                          Receiver<std::span<const double>> receive) const {
  const size_t starts = request.starts_size();
  Command::Round::Part part;
  *part.mutable_assign() = std::move(request);
  Add(round, std::move(part), starts, ReadAsItIs, std::move(receive));
}

void ModelSession::Score(Round& round, const std::vector<std::vector<double>>& parameters,
                         bool with_entropy, Receiver<ScoreTotals> receive) const {
  Command::Round::Part part;
  part.mutable_score()->set_with_entropy(with_entropy);
  for (const std::vector<double>& values : parameters)
    part.mutable_score()->add_riders()->mutable_parameters()->Add(values.begin(), values.end());
  Add(round, std::move(part), parameters.size(), ReadTotals, std::move(receive));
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
