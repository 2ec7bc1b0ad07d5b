#include "worker/passes/long_sequences.h"

#include <algorithm>
#include <bit>
#include <set>
#include <string>
#include <utility>

#include "worker/passes/model_passes.h"

namespace emfold {
namespace {

// A segment of this many steps has its forward pass in the cache, and its two ends cost a few
// percent of it. With more states the ends cost more, so the segments are longer.
constexpr int64_t kLeastSteps = 4096;
constexpr int64_t kStepsForState = 512;
static_assert(kLeastSteps > BoundModel::kMaxBlockSteps, "a segment needs a block to itself");
// Every rank receives every seam.
constexpr int64_t kMaxSegments = 8192;
// A chain with zeros may never forget, and then costs as many passes as it has states.
constexpr int kMaxStatesWithZeros = 16;

bool HasImpossibleMoves(const v1::ModelSpec& hmm) {
  return std::ranges::any_of(hmm.parameters(), [](const v1::Parameter& parameter) {
    return parameter.name() == "transitions" && std::ranges::count(parameter.values(), 0) > 0;
  });
}

std::vector<Command::Cross> WithPaths(Command::Cross sums, bool wants_paths) {
  std::vector<Command::Cross> crossings = {std::move(sums)};
  if (wants_paths) crossings.emplace_back(crossings[0]).set_is_viterbi(true);
  return crossings;
}

}  // namespace

int64_t LongestToCut(const BoundModel& bound) {
  const Nesting* sequences = bound.shard().groups();
  if (sequences == nullptr || !bound.model().HasStates()) return 0;
  // Unseen labels are weighed, and counted, by whole observations.
  if (std::ranges::any_of(bound.inputs(), [](const BoundInput& input) {
        return input.levels.empty() || input.has_unseen_labels;
      }))
    return 0;
  int64_t longest = 0;
  for (int64_t i = 0; i < sequences->size(); ++i)
    longest = std::max(longest, (*sequences)[i].size());
  return longest;
}

std::optional<Command::Subset> PlanCut(const Model& model, const JobColumns& columns,
                                       const Schema& schema, int64_t longest) {
  const int states = model.root().components();
  const auto steps = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(
      std::max({kLeastSteps, kStepsForState * states, schema.rows() / kMaxSegments}))));
  if (longest < (4 * steps) + model.lags()) return std::nullopt;
  // Sequences of about a chunk's size already spread as well as segments would.
  if (longest < 2 * schema.rows() / Chunking(schema.rows()).chunks()) return std::nullopt;
  if (states > kMaxStatesWithZeros && HasImpossibleMoves(model.spec())) return std::nullopt;
  Command::Subset which;
  which.mutable_cut()->set_steps(steps);
  which.mutable_cut()->set_lags(model.lags());
  std::set<std::string> names(columns.kept.begin(), columns.kept.end());
  for (const Input& input : model.inputs()) names.insert({input.use.column, input.use.along});
  names.insert({columns.weights, columns.labels});
  names.erase("");
  for (const std::string& name : names) which.add_columns(name);
  return which;
}

bool CanSampleSegments(const Command::ScoredSample& request) {
  return request.takes_first() && request.sequences() == 0 && request.rows() <= kLeastSteps;
}

bool CanScoreSegments(const v1::ScoreOptions& options) {
  return !options.impute() && !options.has_forecast() && options.expected_columns().empty();
}

std::vector<Command::Cross> CrossingsFor(const Command::Round::Part& part) {
  Command::Cross sums;
  *sums.mutable_evaluations() = (part.has_expect() ? part.expect() : part.score()).evaluations();
  for (const auto* parameters :
       {&part.bin().parameters(), &part.scored_sample().parameters(),
        &part.least_likely().parameters(), &part.least_likely().baseline()}) {
    if (!parameters->empty()) *sums.add_evaluations()->mutable_parameters() = *parameters;
  }
  return WithPaths(std::move(sums), part.has_scored_sample());
}

std::vector<Command::Cross> CrossingsToScoreRows(const Command::ScoreRows& request) {
  Command::Cross sums;
  *sums.add_evaluations()->mutable_parameters() = request.parameters();
  return WithPaths(std::move(sums),
                   !request.options().filtered() && request.options().steps_ahead() == 0);
}

void CrossSegments(OpenModel& open, const Command::Cross& command, ThreadPool& pool, Reply& reply) {
  std::vector<AlignedVector<double>> coefficients;
  for (const Command::Evaluations::Evaluation& evaluation : command.evaluations())
    coefficients.push_back(open.Prepare(AsSpan(evaluation.parameters())));
  const Range observations = open.shard().observations();
  std::vector<int64_t> segments;
  for (int64_t i = 0; i < observations.size(); ++i) {
    if (!open.shard().SegmentOf(i).is_whole()) segments.push_back(observations.begin + i);
  }
  const int evaluations = command.evaluations_size();
  for (size_t i = 0; i < segments.size() * evaluations; ++i) reply.add_crossings();
  const auto kind = command.is_viterbi() ? Transfer::Kind::kViterbi : Transfer::Kind::kSum;
  pool.ParallelFor(static_cast<int>(segments.size()), [&](int segment, int thread) {
    Evaluator& evaluator = open.EvaluatorOf(thread);
    evaluator.Seek({.begin = segments[segment], .end = segments[segment] + 1});
    for (int r = 0; r < evaluations; ++r) {
      const Transfer transfer = evaluator.Cross(coefficients[r].data(), kind);
      Reply::Crossing& sent = *reply.mutable_crossings((segment * evaluations) + r);
      sent.set_evaluation(r);
      sent.set_forgets(transfer.forgets);
      sent.mutable_logs()->Add(transfer.logs.begin(), transfer.logs.end());
      sent.set_opens(transfer.opens);
      sent.set_closes(transfer.closes);
    }
  });
}

void JoinSegments(const Command::Cross& command, const Reply& reply, int states,
                  google::protobuf::RepeatedPtrField<Command::Seams>& seams) {
  std::vector<std::vector<Transfer>> transfers(command.evaluations_size());
  for (const Reply::Crossing& sent : reply.crossings()) {
    transfers[sent.evaluation()].push_back({.forgets = sent.forgets(),
                                            .logs = {sent.logs().begin(), sent.logs().end()},
                                            .opens = sent.opens(),
                                            .closes = sent.closes()});
  }
  for (int r = 0; r < command.evaluations_size(); ++r) {
    Command::Seams& own = r < seams.size() ? seams[r] : *seams.Add();
    if (command.is_viterbi()) {
      const std::vector<int32_t> last_states = JoinPaths(transfers[r], states);
      own.mutable_last_states()->Add(last_states.begin(), last_states.end());
    } else {
      const std::vector<double> logs = JoinSums(transfers[r], states);
      own.mutable_logs()->Add(logs.begin(), logs.end());
    }
  }
}

SeamTable TableOf(const Command::Seams& seams) {
  return {.logs = AsSpan(seams.logs()), .last_states = AsSpan(seams.last_states())};
}

SeamTable TableOf(const Command::Round::Part& part, int evaluation) {
  return part.seams().empty() ? SeamTable() : TableOf(part.seams(evaluation));
}

}  // namespace emfold
