#include "server/cluster/model_session.h"

#include <iterator>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/starts/component_survey.h"
#include "worker/passes/binning_pass.h"
#include "worker/passes/model_passes.h"
#include "worker/passes/neighbour_passes.h"
#include "worker/passes/scored_sample_pass.h"
#include "worker/protocol/model_outline.h"

namespace emfold {
namespace {

// A rank gets through about this much in a time slice.
constexpr int64_t kBytesToBuildInSlice = 10'000'000;
constexpr int64_t kCellsToMeasureInSlice = 10'000'000;
// Deriving a column takes up to 30 ns for each cell.
constexpr int64_t kCellsToDeriveInSlice = 3'000'000;
// Drawing one takes up to 300 ns.
constexpr int64_t kCellsToDrawInSlice = 300'000;

void Copy(std::span<const double> values, google::protobuf::RepeatedField<double>& field) {
  field.Add(values.begin(), values.end());
}

ModelSession::Expectation ReadExpectation(std::span<const double> sums) {
  return {.log_likelihood = sums.back(), .statistics = sums.first(sums.size() - 1)};
}

ModelSession::ScoreTotals ReadTotals(std::span<const double> sums) {
  return {.log_likelihood = sums[kLogLikelihood],
          .weight = sums[kScoredWeight],
          .weight_of_rows = sums[kScoredRows],
          .entropy = sums[kEntropy],
          .impossible_rows = static_cast<int64_t>(sums[kImpossibleRows]),
          .unseen_rows = static_cast<int64_t>(sums[kUnseenRows]),
          .log_likelihood_of_unseen = sums[kLogLikelihoodOfUnseen],
          .left_out = sums[kLeftOutWeight]};
}

std::span<const double> ReadAsItIs(std::span<const double> sums) { return sums; }

SessionMemory::Pass NeedsOfEStep(const Model::Sizes& sizes, int64_t sets) {
  return {.parameter_sets = sets,
          .result_values = sets * (1 + sizes.statistics),
          .statistics_sets = sets};
}

// A pessimistic guess at a pass's time, until one has been measured.
double GuessSeconds(const Schema& schema, const Model::Sizes& sizes) {
  return 1e-8 * static_cast<double>(schema.steps()) *
         static_cast<double>(sizes.parameters + sizes.statistics);
}

}  // namespace

ModelSession::ModelSession(Cluster& cluster, const Schema& schema,
                           std::shared_ptr<const Model> model, SessionMemory memory)
    : cluster_(cluster),
      handle_(cluster.NewHandle()),
      model_(std::move(model)),
      steps_(schema.steps()),
      seconds_assigning_(GuessSeconds(schema, model_->sizes())),
      seconds_expecting_(seconds_assigning_),
      seconds_scoring_(seconds_assigning_),
      memory_(std::move(memory)) {}

absl::StatusOr<std::unique_ptr<ModelSession>> ModelSession::Open(Cluster& cluster,
                                                                 const ResidentDataset& dataset,
                                                                 std::shared_ptr<const Model> model,
                                                                 const JobColumns& columns) {
  SessionMemory memory(cluster, *model);
  std::unique_ptr<ModelSession> session(
      new ModelSession(cluster, *dataset.schema(), std::move(model), std::move(memory)));
  EMFOLD_RETURN_IF_ERROR(session->memory_.ClaimStructure());
  EMFOLD_RETURN_IF_ERROR(session->SendStructure());
  EMFOLD_RETURN_IF_ERROR(session->Bind(dataset, columns, /*same_as=*/0));
  return session;
}

absl::StatusOr<std::unique_ptr<ModelSession>> ModelSession::OpenOn(
    const ResidentDataset& dataset, const JobColumns& columns) const {
  std::unique_ptr<ModelSession> session(
      new ModelSession(cluster_, *dataset.schema(), model_, memory_.ForAnotherDataset()));
  EMFOLD_RETURN_IF_ERROR(session->memory_.ClaimStructure());
  EMFOLD_RETURN_IF_ERROR(session->Bind(dataset, columns, handle_));
  return session;
}

absl::Status ModelSession::SendStructure() {
  cluster_.LendModel(handle_, model_);
  if (cluster_.ranks() == 1) return absl::OkStatus();
  Command command;
  command.set_is_long(memory_.structure_bytes() > kBytesToBuildInSlice);
  EMFOLD_RETURN_IF_ERROR(Compute(/*sets=*/1, [&] {
    *command.mutable_build_model() = OutlineOf(model_->spec());
    return absl::OkStatus();
  }));
  return Run(std::move(command)).status();
}

absl::Status ModelSession::Bind(const ResidentDataset& dataset, const JobColumns& columns,
                                uint64_t same_as) {
  EMFOLD_RETURN_IF_ERROR(dataset.MakeRoomForViews(*model_));
  Command command;
  command.set_dataset(dataset.handle());
  command.mutable_open_model()->set_same_as(same_as);
  command.set_is_long(steps_ * std::ssize(model_->inputs()) > kCellsToDeriveInSlice);
  command.mutable_open_model()->set_weights(dataset.is_folded() ? dataset.counts()
                                                                : columns.weights);
  command.mutable_open_model()->set_labels(columns.labels);
  EMFOLD_RETURN_IF_ERROR(Run(std::move(command)).status());
  EMFOLD_ASSIGN_OR_RETURN(SessionMemory::Workloads workloads,
                          Measure(/*options=*/nullptr, /*future_csv=*/""));
  memory_.set_workloads(std::move(workloads));
  return absl::OkStatus();
}

absl::StatusOr<SessionMemory::Workloads> ModelSession::Measure(const v1::ScoreOptions* options,
                                                               absl::string_view future_csv) {
  Command command;
  command.set_is_long(steps_ * std::ssize(model_->inputs()) > kCellsToMeasureInSlice);
  Command::Measure& request = *command.mutable_measure();
  if (options != nullptr) *request.mutable_score_options() = *options;
  request.set_future_csv(std::string(future_csv));
  EMFOLD_ASSIGN_OR_RETURN(Cluster::Result result, Run(std::move(command)));
  return std::move(*result.reply.mutable_workloads());
}

ModelSession::~ModelSession() {
  Command command;
  command.mutable_close_model();
  Run(std::move(command)).IgnoreError();
}

absl::Status ModelSession::Compute(size_t sets, Cluster::Work work) const {
  return cluster_.Compute(static_cast<int64_t>(sets) * model_->sizes().parameters, work);
}

template <typename Result>
void ModelSession::Add(Round& round, const Request& request, Writer write,
                       Result (*read)(std::span<const double>), Receiver<Result> receive) {
  const SessionMemory::Pass& needs = pending_.emplace_back(request.needs);
  Command::Round::Part part;
  part.set_model(handle_);
  absl::Status status = round.status().ok() ? memory_.ClaimRound(pending_) : round.status();
  if (status.ok()) {
    status = Compute(needs.parameter_sets, [&] {
      write(part);
      return absl::OkStatus();
    });
  }
  round.Require(status);
  const size_t evaluations = request.evaluations;
  round.Add(std::move(part),
            {.evaluations = evaluations,
             .seconds_for_evaluation = request.seconds_for_evaluation,
             .values = needs.result_values + (needs.parameter_sets * model_->sizes().parameters)},
            [this, evaluations, has_statistics = needs.statistics_sets > 0, read,
             receive = std::move(receive)](std::span<double> total) {
              pending_.clear();
              const size_t size = total.size() / evaluations;
              std::vector<Result> results;
              results.reserve(evaluations);
              for (size_t evaluation = 0; evaluation < evaluations; ++evaluation) {
                const std::span<double> own = total.subspan(evaluation * size, size);
                if (has_statistics) model_->Deinterleave(own);
                results.push_back(read(own));
              }
              return receive(results);
            });
}

absl::Status ModelSession::Simulate(const ModelSession& generator,
                                    std::span<const double> parameters, uint64_t random_key) {
  Command command;
  command.set_is_long(steps_ * std::ssize(model_->inputs()) > kCellsToDrawInSlice);
  Command::Simulate& request = *command.mutable_simulate();
  request.set_generator(generator.handle_);
  request.set_random_key(random_key);
  Copy(parameters, *request.mutable_parameters());
  return Run(std::move(command)).status();
}

absl::Status ModelSession::ClaimToExpect(int64_t evaluations) {
  return memory_.ClaimRound({NeedsOfEStep(model_->sizes(), evaluations)});
}

void ModelSession::Expect(Round& round, const std::vector<Evaluation>& evaluations,
                          Receiver<Expectation> receive,
                          const std::optional<Command::Resampling>& resampling) {
  const auto write = [&](Command::Round::Part& part) {
    if (resampling) *part.mutable_expect()->mutable_resampling() = *resampling;
    for (const auto& [parameters, is_tentative, split] : evaluations) {
      Command::Evaluations::Evaluation& sent = *part.mutable_expect()->add_evaluations();
      Copy(parameters, *sent.mutable_parameters());
      sent.set_is_tentative(is_tentative);
      for (const int number : {split.node, split.copy, split.first, split.second})
        sent.add_split(number);
    }
  };
  Add(round,
      {.evaluations = evaluations.size(),
       .needs = NeedsOfEStep(model_->sizes(), std::ssize(evaluations)),
       .seconds_for_evaluation = &seconds_expecting_},
      write, ReadExpectation, std::move(receive));
}

void ModelSession::Assign(Round& round, Command::Assign request, std::span<const double> guess,
                          Receiver<std::span<const double>> receive) {
  const int64_t starts = request.starts_size();
  AddAssignment(round, std::move(request), guess,
                {.result_values = starts * model_->sizes().statistics, .statistics_sets = starts},
                std::move(receive));
}

void ModelSession::Sample(Round& round, Command::Assign request, std::span<const double> guess,
                          int64_t values, Receiver<std::span<const double>> receive) {
  const int64_t starts = request.starts_size();
  // The nodes beside a mixture still accumulate, so each thread needs room for statistics.
  AddAssignment(round, std::move(request), guess,
                {.result_values = starts * values, .thread_values = model_->sizes().statistics},
                std::move(receive));
}

void ModelSession::AddAssignment(Round& round, Command::Assign request,
                                 std::span<const double> guess, SessionMemory::Pass needs,
                                 Receiver<std::span<const double>> receive) {
  needs.parameter_sets = 1;
  for (const Command::Assign::Start& start : request.starts())
    needs.request_values += start.seeds_size();
  const auto write = [&](Command::Round::Part& part) {
    *part.mutable_assign() = std::move(request);
    Copy(guess, *part.mutable_assign()->mutable_guess());
  };
  Add(round,
      {.evaluations = static_cast<size_t>(request.starts_size()),
       .needs = needs,
       .seconds_for_evaluation = &seconds_assigning_},
      write, ReadAsItIs, std::move(receive));
}

void ModelSession::AssignByNeighbour(Round& round, Command::AssignByNeighbour request,
                                     std::span<const double> guess, const ModelSession& neighbour,
                                     std::span<const double> parameters,
                                     Receiver<std::span<const double>> receive) {
  const int64_t starts = request.starts_size();
  SessionMemory::Pass needs = {
      .parameter_sets = 1,
      .request_values = std::ssize(parameters) + neighbour.model_->sizes().coefficients,
      .result_values = starts * model_->sizes().statistics,
      .statistics_sets = starts};
  // Between them, a rank's threads decode no more steps at once than there are.
  if (model_->HasStates()) needs.request_values += steps_ * kBytesOfDecodedStep / BytesOfDoubles(1);
  const auto write = [&](Command::Round::Part& part) {
    request.set_neighbour(neighbour.handle_);
    Copy(parameters, *request.mutable_parameters());
    Copy(guess, *request.mutable_guess());
    *part.mutable_assign_by_neighbour() = std::move(request);
  };
  Add(round,
      {.evaluations = static_cast<size_t>(starts),
       .needs = needs,
       .seconds_for_evaluation = &seconds_assigning_},
      write, ReadAsItIs, std::move(receive));
}

void ModelSession::SurveyComponents(Round& round, std::span<const double> parameters, int64_t rows,
                                    Receiver<std::span<const double>> receive) {
  const auto write = [&](Command::Round::Part& part) {
    part.mutable_survey_components()->set_rows(rows);
    Copy(parameters, *part.mutable_survey_components()->mutable_parameters());
  };
  Add(round,
      {.needs = {.parameter_sets = 1, .result_values = ComponentSurvey(*model_, rows).size()},
       .seconds_for_evaluation = &seconds_scoring_},
      write, ReadAsItIs, std::move(receive));
}

void ModelSession::Score(Round& round, std::span<const double> parameters, bool with_entropy,
                         Receiver<ScoreTotals> receive) {
  const auto write = [&](Command::Round::Part& part) {
    part.mutable_score()->set_with_entropy(with_entropy);
    Copy(parameters, *part.mutable_score()->add_evaluations()->mutable_parameters());
  };
  AddScoring(round, /*evaluations=*/1, write, std::move(receive));
}

void ModelSession::ScoreEach(
    Round& round, size_t evaluations,
    absl::FunctionRef<std::vector<double>(size_t evaluation)> parameters_of,
    Receiver<ScoreTotals> receive) {
  const auto write = [&](Command::Round::Part& part) {
    for (size_t evaluation = 0; evaluation < evaluations; ++evaluation)
      Copy(parameters_of(evaluation),
           *part.mutable_score()->add_evaluations()->mutable_parameters());
  };
  AddScoring(round, evaluations, write, std::move(receive));
}

void ModelSession::AddScoring(Round& round, size_t evaluations, Writer write,
                              Receiver<ScoreTotals> receive) {
  const auto sets = static_cast<int64_t>(evaluations);
  Add(round,
      {.evaluations = evaluations,
       .needs = {.parameter_sets = sets,
                 .result_values = sets * kScoreTotals,
                 .weighs_unseen_labels = true},
       .seconds_for_evaluation = &seconds_scoring_},
      write, ReadTotals, std::move(receive));
}

void ModelSession::SumScoreProducts(Round& round, Command::ScoreProducts request,
                                    absl::FunctionRef<std::vector<double>(int point)> parameters_of,
                                    Receiver<std::span<const double>> receive) {
  const int64_t scores = request.steps_size();
  const auto write = [&](Command::Round::Part& part) {
    for (int point = 0; point <= scores; ++point)
      Copy(parameters_of(point), *request.add_points()->mutable_parameters());
    *part.mutable_score_products() = std::move(request);
  };
  seconds_for_score_products_ = static_cast<double>(1 + scores) * seconds_expecting_;
  Add(round,
      {.needs = {.parameter_sets = 1 + scores,
                 .request_values = scores,
                 .result_values = scores * (scores + 1) / 2,
                 .thread_values = scores * kBlockRows},
       .seconds_for_evaluation = &seconds_for_score_products_},
      write, ReadAsItIs, std::move(receive));
}

void ModelSession::Bin(Round& round, Command::Bin request, std::span<const double> parameters,
                       Receiver<std::span<const double>> receive) {
  const SessionMemory::Pass needs = {.parameter_sets = request.parts() > 1 ? 1 : 0,
                                     .result_values = LayOutBins(request).back().end()};
  const auto write = [&](Command::Round::Part& part) {
    *part.mutable_bin() = std::move(request);
    if (needs.parameter_sets > 0) Copy(parameters, *part.mutable_bin()->mutable_parameters());
  };
  Add(round, {.needs = needs, .seconds_for_evaluation = &seconds_scoring_}, write, ReadAsItIs,
      std::move(receive));
}

void ModelSession::CountPatterns(Round& round, const PatternCounts& layout,
                                 Receiver<std::span<const double>> receive) {
  // Merging unpacks both lists of patterns, and makes a third as long as the two together.
  const SessionMemory::Pass needs = {.result_values = layout.size(),
                                     .thread_values = 8 * layout.capacity()};
  const auto write = [&layout](Command::Round::Part& part) {
    Command::CountPatterns& request = *part.mutable_count_patterns();
    request.mutable_inputs()->Add(layout.inputs().begin(), layout.inputs().end());
    request.mutable_levels()->Add(layout.levels().begin(), layout.levels().end());
    request.set_capacity(layout.capacity());
  };
  Add(round, {.needs = needs, .seconds_for_evaluation = &seconds_scoring_}, write, ReadAsItIs,
      std::move(receive));
}

void ModelSession::FindLeastLikely(Round& round, Command::LeastLikely request,
                                   Receiver<std::span<const double>> receive) {
  const int baselines = request.baseline().empty() ? 0 : 1;
  const SessionMemory::Pass needs = {.parameter_sets = request.bulks().empty() ? 1 + baselines : 0,
                                     .result_values = 1 + (2 * request.rows()),
                                     .evaluators = 1 + baselines};
  const auto write = [&](Command::Round::Part& part) {
    *part.mutable_least_likely() = std::move(request);
  };
  Add(round, {.needs = needs, .seconds_for_evaluation = &seconds_scoring_}, write, ReadAsItIs,
      std::move(receive));
}

void ModelSession::SampleScoredRows(Round& round, Command::ScoredSample request,
                                    std::span<const double> parameters,
                                    Receiver<std::span<const double>> receive) {
  const int64_t values = SizeOfScoredSample(request);
  // Merging two samples holds both as rows, which take about twice the room of their values.
  const SessionMemory::Pass needs = {
      .parameter_sets = 1, .result_values = values, .thread_values = 4 * values};
  const auto write = [&](Command::Round::Part& part) {
    *part.mutable_scored_sample() = std::move(request);
    Copy(parameters, *part.mutable_scored_sample()->mutable_parameters());
  };
  Add(round, {.needs = needs, .seconds_for_evaluation = &seconds_scoring_}, write, ReadAsItIs,
      std::move(receive));
}

absl::StatusOr<std::vector<ResultLines>> ModelSession::ScoreRows(std::span<const double> parameters,
                                                                 const v1::ScoreOptions& options,
                                                                 absl::string_view future_csv) {
  Command command;
  command.set_is_long(seconds_scoring_ > kSliceSeconds);
  Command::ScoreRows& request = *command.mutable_score_rows();
  if (!std::exchange(is_scoring_rows_, true)) {
    EMFOLD_ASSIGN_OR_RETURN(const SessionMemory::Workloads workloads,
                            Measure(&options, future_csv));
    EMFOLD_RETURN_IF_ERROR(memory_.ClaimResults(workloads));
    EMFOLD_RETURN_IF_ERROR(Compute(/*sets=*/1, [&] {
      Copy(parameters, *request.mutable_parameters());
      return absl::OkStatus();
    }));
    *request.mutable_options() = options;
    request.set_future_csv(std::string(future_csv));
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
  return cluster_.Run(std::move(command));
}

}  // namespace emfold
