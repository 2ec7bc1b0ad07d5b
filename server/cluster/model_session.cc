#include "server/cluster/model_session.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/starts/component_survey.h"
#include "worker/passes/binning_pass.h"
#include "worker/passes/long_sequences.h"
#include "worker/passes/model_passes.h"
#include "worker/passes/neighbour_passes.h"
#include "worker/passes/scored_sample_pass.h"
#include "worker/passes/sent_lines.h"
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
          .left_out = sums[kLeftOutWeight],
          .meets_impossible = sums[kImpossibleOfAnyWeight] > 0};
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
      memory_(std::move(memory)),
      seconds_crossing_(seconds_assigning_) {}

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
  EMFOLD_RETURN_IF_ERROR(session->CutLongSequences(dataset, columns));
  return session;
}

absl::StatusOr<std::unique_ptr<ModelSession>> ModelSession::OpenOn(
    const ResidentDataset& dataset, const JobColumns& columns) const {
  EMFOLD_ASSIGN_OR_RETURN(std::unique_ptr<ModelSession> session, OpenUncut(dataset, columns));
  EMFOLD_RETURN_IF_ERROR(session->CutLongSequences(dataset, columns));
  return session;
}

absl::StatusOr<std::unique_ptr<ModelSession>> ModelSession::OpenUncut(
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
  for (const Reply::Workload& workload : workloads)
    longest_to_cut_ = std::max(longest_to_cut_, workload.longest_to_cut());
  memory_.set_workloads(std::move(workloads));
  return absl::OkStatus();
}

absl::Status ModelSession::CutLongSequences(const ResidentDataset& dataset,
                                            const JobColumns& columns) {
  const auto which = PlanCut(*model_, columns, *dataset.schema(), longest_to_cut_);
  if (!which) return absl::OkStatus();
  EMFOLD_ASSIGN_OR_RETURN(Resident cut, dataset.ShareSubset(*which));
  EMFOLD_ASSIGN_OR_RETURN(of_segments_, OpenUncut(*cut, columns));
  of_segments_->cut_ = std::move(cut);
  of_segments_->segments_ = dataset.schema()->rows() / which->cut().steps();
  return absl::OkStatus();
}

// Each segment has a seam, and a transfer matrix that is held as a message and then unpacked.
int64_t ModelSession::ValuesToJoin() const {
  constexpr int64_t kValuesOfMessage = 16;
  const int64_t states = model_->root().components();
  return segments_ * 2 * (kValuesOfMessage + states + (states * states));
}

absl::StatusOr<CommandSeconds> ModelSession::Join(
    Command::Cross request, google::protobuf::RepeatedPtrField<Command::Seams>& seams) {
  const int evaluations = request.evaluations_size();
  if (evaluations == 0) return CommandSeconds();
  Command command;
  command.set_is_long(request.is_viterbi() || evaluations * seconds_crossing_ > kSliceSeconds);
  *command.mutable_cross() = request;
  EMFOLD_ASSIGN_OR_RETURN(Cluster::Result result, Run(std::move(command)));
  seconds_crossing_ = result.seconds.total() / evaluations;
  const auto join = [&] {
    JoinSegments(request, result.reply, model_->root().components(), seams);
    return absl::OkStatus();
  };
  EMFOLD_RETURN_IF_ERROR(cluster_.Compute(evaluations * segments_, join, &result.seconds.reduce));
  return result.seconds;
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
  SessionMemory::Pass& needs = pending_.emplace_back(request.needs);
  const bool joins = cut_ != nullptr && request.is_exact;
  if (joins) needs.request_values += needs.parameter_sets * ValuesToJoin();
  Command::Round::Part part;
  part.set_model(handle_);
  absl::Status status = round.status().ok() ? memory_.ClaimRound(pending_) : round.status();
  if (status.ok()) {
    status = Compute(needs.parameter_sets, [&] {
      write(part);
      return absl::OkStatus();
    });
  }
  for (const Command::Cross& crossing :
       joins ? CrossingsFor(part) : std::vector<Command::Cross>()) {
    if (!status.ok()) break;
    const absl::StatusOr<CommandSeconds> seconds = Join(crossing, *part.mutable_seams());
    status = seconds.status();
    round.AddSeconds(seconds.value_or(CommandSeconds()));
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
  // The cells are drawn for whole sequences.
  of_segments_.reset();
  Command command;
  command.set_is_long(steps_ * std::ssize(model_->inputs()) > kCellsToDrawInSlice);
  Command::Simulate& request = *command.mutable_simulate();
  request.set_generator(generator.handle_);
  request.set_random_key(random_key);
  Copy(parameters, *request.mutable_parameters());
  return Run(std::move(command)).status();
}

absl::Status ModelSession::ClaimToExpect(int64_t evaluations) {
  return InSegments().memory_.ClaimRound({NeedsOfEStep(model_->sizes(), evaluations)});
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
  // A replicate weighs whole sequences.
  (resampling ? *this : InSegments())
      .Add(round,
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
  InSegments().Add(round,
                   {.evaluations = static_cast<size_t>(request.starts_size()),
                    .needs = needs,
                    .seconds_for_evaluation = &seconds_assigning_,
                    .is_exact = false},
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
  const bool share_segments = cuts_sequences() && neighbour.cuts_sequences() &&
                              of_segments_->cut_ == neighbour.of_segments_->cut_;
  const auto write = [&](Command::Round::Part& part) {
    request.set_neighbour(share_segments ? neighbour.of_segments_->handle_ : neighbour.handle_);
    Copy(parameters, *request.mutable_parameters());
    Copy(guess, *request.mutable_guess());
    *part.mutable_assign_by_neighbour() = std::move(request);
  };
  (share_segments ? *of_segments_ : *this)
      .Add(round,
           {.evaluations = static_cast<size_t>(starts),
            .needs = needs,
            .seconds_for_evaluation = &seconds_assigning_,
            .is_exact = false},
           write, ReadAsItIs, std::move(receive));
}

void ModelSession::SurveyComponents(Round& round, std::span<const double> parameters, int64_t rows,
                                    Receiver<std::span<const double>> receive) {
  const auto write = [&](Command::Round::Part& part) {
    part.mutable_survey_components()->set_rows(rows);
    Copy(parameters, *part.mutable_survey_components()->mutable_parameters());
  };
  InSegments().Add(
      round,
      {.needs = {.parameter_sets = 1, .result_values = ComponentSurvey(*model_, rows).size()},
       .seconds_for_evaluation = &seconds_scoring_,
       .is_exact = false},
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
  InSegments().Add(round,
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
  // A histogram that is not split also counts the lags, which the segments repeat.
  (needs.parameter_sets > 0 ? InSegments() : *this)
      .Add(round, {.needs = needs, .seconds_for_evaluation = &seconds_scoring_}, write, ReadAsItIs,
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
  (needs.parameter_sets > 0 ? InSegments() : *this)
      .Add(round, {.needs = needs, .seconds_for_evaluation = &seconds_scoring_}, write, ReadAsItIs,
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
  (CanSampleSegments(request) ? InSegments() : *this)
      .Add(round, {.needs = needs, .seconds_for_evaluation = &seconds_scoring_}, write, ReadAsItIs,
           std::move(receive));
}

absl::StatusOr<ModelSession::ScoreTotals> ModelSession::ScoreNow(
    std::span<const double> parameters) {
  ScoreTotals totals = {};
  Round round;
  Score(round, parameters, /*with_entropy=*/false, [&totals](const auto& scores) {
    totals = scores[0];
    return absl::OkStatus();
  });
  EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
  if (!totals.meets_impossible || !cuts_sequences()) return totals;
  of_segments_.reset();
  return ScoreNow(parameters);
}

absl::StatusOr<std::vector<ResultLines>> ModelSession::ScoreRows(std::span<const double> parameters,
                                                                 const v1::ScoreOptions& options,
                                                                 absl::string_view future_csv) {
  ModelSession& session = CanScoreSegments(options) ? InSegments() : *this;
  Command command;
  command.set_is_long(seconds_scoring_ > kSliceSeconds || &session != &InSegments());
  Command::ScoreRows& request = *command.mutable_score_rows();
  if (!std::exchange(is_scoring_rows_, true)) {
    *request.mutable_options() = options;
    request.set_future_csv(std::string(future_csv));
    EMFOLD_RETURN_IF_ERROR(session.PrepareToScoreRows(parameters, request));
  }
  EMFOLD_ASSIGN_OR_RETURN(Cluster::Result result, session.Run(std::move(command)));
  std::vector<ResultLines> parts;
  for (Reply::Lines& sent : *result.reply.mutable_lines()) parts.push_back(TakeLines(sent));
  return parts;
}

absl::Status ModelSession::PrepareToScoreRows(std::span<const double> parameters,
                                              Command::ScoreRows& request) {
  EMFOLD_ASSIGN_OR_RETURN(const SessionMemory::Workloads workloads,
                          Measure(&request.options(), request.future_csv()));
  EMFOLD_RETURN_IF_ERROR(memory_.ClaimResults(workloads));
  EMFOLD_RETURN_IF_ERROR(Compute(/*sets=*/1, [&] {
    Copy(parameters, *request.mutable_parameters());
    return absl::OkStatus();
  }));
  if (cut_ == nullptr) return absl::OkStatus();
  google::protobuf::RepeatedPtrField<Command::Seams> seams;
  for (const Command::Cross& crossing : CrossingsToScoreRows(request))
    EMFOLD_RETURN_IF_ERROR(Join(crossing, seams).status());
  *request.mutable_seams() = std::move(seams[0]);
  return absl::OkStatus();
}

absl::StatusOr<Cluster::Result> ModelSession::Run(Command command) {
  command.set_model(handle_);
  return cluster_.Run(std::move(command));
}

}  // namespace emfold
