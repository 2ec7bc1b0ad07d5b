#include "worker/scoring/local_scorer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/base/cores.h"
#include "worker/comm/single_rank_transport.h"
#include "worker/data/cell_text.h"
#include "worker/load/subset.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/math/angles.h"
#include "worker/passes/long_sequences.h"
#include "worker/passes/model_passes.h"
#include "worker/scoring/score_plan.h"

namespace emfold {
namespace {

// A window of this many cells stays in a core's cache.
constexpr int64_t kCellsInWindow = 65'536;
// The model is bound to each window anew, so a large model needs larger windows to pay for that.
constexpr int64_t kCellsForParameter = 16;
// Below this many cells times components, starting threads costs more than it saves.
constexpr int64_t kWorkWorthSharing = 500'000;
constexpr int kPartsPerThread = 8;
// Lines are taken in small batches, while they are still in the cache.
constexpr int64_t kBatchBytes = 16'384;
constexpr int64_t kNoMemoryLimit = int64_t{1} << 60U;

int ThreadsFor(const Model& model, const GivenTable& given, int max_threads) {
  int64_t cells = given.rows * std::ssize(given.views);
  for (const absl::string_view batch : given.batches) cells += std::ssize(batch) / 8;
  if (cells * std::max(model.root().components(), 1) < kWorkWorthSharing) return 1;
  return std::clamp(max_threads, 1, UsableCores());
}

// Adds member by member.
ScoreCounts Sum(const ScoreCounts& left, const ScoreCounts& right) {
  using Members = std::array<int64_t, sizeof(ScoreCounts) / sizeof(int64_t)>;
  auto sums = std::bit_cast<Members>(left);
  std::ranges::transform(sums, std::bit_cast<Members>(right), sums.begin(), std::plus());
  return std::bit_cast<ScoreCounts>(sums);
}

// Whether an observation of positive weight has an angle of more than a full circle.
bool HasWeightBeyondRadians(const BoundModel& bound) {
  const Range observations = bound.shard().observations();
  for (int j = 0; const Input& input : bound.model().inputs()) {
    const BoundInput& view = bound.inputs()[j++];
    for (int64_t i = 0; ReadsRadians(input) && i < observations.size(); ++i) {
      const Range cells = view.CellsOf(i);
      if (bound.weights()[observations.begin + i] > 0 &&
          std::any_of(view.numbers + cells.begin, view.numbers + cells.end,
                      [](double angle) { return std::abs(angle) > kMaxRadians; }))
        return true;
    }
  }
  return false;
}

Command::Round::Part ScoringPassOf(const Distribution& distribution) {
  Command::Round::Part part;
  const std::vector<double>& parameters = distribution.parameters();
  part.mutable_score()->add_evaluations()->mutable_parameters()->Add(parameters.begin(),
                                                                     parameters.end());
  return part;
}

// For a shard that has all the segments.
google::protobuf::RepeatedPtrField<Command::Seams> JoinAlone(
    OpenModel& open, const std::vector<Command::Cross>& crossings, ThreadPool& pool) {
  google::protobuf::RepeatedPtrField<Command::Seams> seams;
  for (const Command::Cross& crossing : crossings) {
    Reply reply;
    CrossSegments(open, crossing, pool, reply);
    JoinSegments(crossing, reply, open.model().root().components(), seams);
  }
  return seams;
}

// Returns nothing if a sequence is impossible, since that must show in all its steps.
std::optional<Command::Seams> JoinToScoreRows(OpenModel& open, const Distribution& distribution,
                                              const v1::ScoreOptions& options, ThreadPool& pool) {
  Command::Round::Part part = ScoringPassOf(distribution);
  Command::ScoreRows request;
  *request.mutable_parameters() = part.score().evaluations(0).parameters();
  *request.mutable_options() = options;
  *part.mutable_seams() = JoinAlone(open, CrossingsToScoreRows(request), pool);
  const std::unique_ptr<Pass> pass = MakePass(open, part);
  TreeSum sum = pass->NewSum();
  if (!RunPass(*pass, open.shard(), pool, kNoMemoryLimit, sum).ok() ||
      sum.Total()[kImpossibleOfAnyWeight] > 0)
    return std::nullopt;
  return part.seams(0);
}

}  // namespace

ScoringModel::ScoringModel(std::shared_ptr<const Distribution> built)
    : distribution(std::move(built)) {
  const auto& inputs = distribution->model()->inputs();
  for (const Input& input : inputs) plain_columns.insert(LooseName(input.use.column));
  for (const Input& input : inputs) {
    // CheckAngles reads a column's extremes.
    if (input.use.as_labels || ReadsRadians(input))
      plain_columns.erase(LooseName(input.use.column));
  }
}

LocalScorer::LocalScorer(std::shared_ptr<const Distribution> distribution,
                         v1::SubmitScoreRequest request, std::unique_ptr<ThreadPool> pool,
                         LocalTable table, ResultFormat format)
    : distribution_(std::move(distribution)),
      request_(std::move(request)),
      pool_(std::move(pool)),
      table_(std::move(table)),
      format_(std::move(format)) {}

absl::StatusOr<LocalScorer> LocalScorer::Open(const ScoringModel& model, const GivenTable& given,
                                              v1::SubmitScoreRequest request, int max_threads) {
  const Model& structure = *model.distribution->model();
  const v1::ReadOptions& options = given.options;
  const bool reads_spellings = !options.missing().empty() || !options.as_typed().empty() ||
                               !options.keep_spellings().empty();
  const std::array named = {LooseName(options.group_by()), LooseName(options.order_by()),
                            LooseName(request.weight_column())};
  const auto is_plain = [&](const std::string& name) {
    const std::string loose = LooseName(name);
    return !reads_spellings && model.plain_columns.contains(loose) &&
           std::ranges::count(named, loose) == 0;
  };
  const int64_t window_cells =
      std::max(kCellsInWindow, kCellsForParameter * structure.sizes().parameters);
  auto pool = std::make_unique<ThreadPool>(ThreadsFor(structure, given, max_threads));
  EMFOLD_ASSIGN_OR_RETURN(LocalTable table, LocalTable::Open(given, is_plain, window_cells, *pool));
  EMFOLD_ASSIGN_OR_RETURN(ResultFormat format, PlanScore(request, table.schema(), structure));
  return LocalScorer(model.distribution, std::move(request), std::move(pool), std::move(table),
                     std::move(format));
}

absl::Status LocalScorer::OpenAndVisit(const std::shared_ptr<Shard>& shard, int window,
                                       ThreadPool& pool, WindowVisitor visit) {
  const auto& kept = request_.options().keep_columns();
  const JobColumns columns = {.weights = request_.weight_column(),
                              .kept = {kept.begin(), kept.end()}};
  const std::shared_ptr<const Model>& model = distribution_->model();
  EMFOLD_ASSIGN_OR_RETURN(BoundModel bound, BoundModel::Bind(model, *shard, columns));
  std::shared_ptr<Shard> used = shard;
  if (const auto which =
          PlanCut(*model, columns, shard->schema(), may_cut_ ? LongestToCut(bound) : 0)) {
    SingleRankTransport alone;
    used = std::make_shared<Shard>(TakeSubset(alone, *shard, *which));
    EMFOLD_ASSIGN_OR_RETURN(bound, BoundModel::Bind(model, *used, columns));
  }
  OpenModel open(used, std::move(bound), pool, kNoMemoryLimit, /*ranks=*/1);
  return visit(window, open, pool);
}

absl::Status LocalScorer::ForEachWindow(WindowVisitor visit) {
  const auto run = [&](int window, EncodedRows& room, ThreadPool& pool) {
    return table_.WithWindow(window, room, [&](const std::shared_ptr<Shard>& shard) {
      return OpenAndVisit(shard, window, pool, visit);
    });
  };
  std::vector<EncodedRows> rooms(pool_->threads());
  if (table_.windows() == 1) return run(0, rooms[0], *pool_);
  std::vector<absl::Status> outcomes(table_.windows());
  pool_->ParallelFor(table_.windows(), [&](int window, int thread) {
    ThreadPool alone(1);
    outcomes[window] = run(window, rooms[thread], alone);
  });
  for (const absl::Status& outcome : outcomes) EMFOLD_RETURN_IF_ERROR(outcome);
  return absl::OkStatus();
}

// The schema's extremes may be in rows of weight 0, which may hold anything.
absl::Status LocalScorer::CheckWeightedAngles() {
  const absl::Status of_all_rows = CheckAngles(*distribution_->model(), table_.schema());
  if (of_all_rows.ok()) return absl::OkStatus();
  return ForEachWindow([&](int /*window*/, const OpenModel& open, ThreadPool& /*pool*/) {
    return HasWeightBeyondRadians(open.bound()) ? of_all_rows : absl::OkStatus();
  });
}

absl::StatusOr<AlignedVector<double>> LocalScorer::SumTotals() {
  Command::Round::Part part = ScoringPassOf(*distribution_);
  std::vector<std::vector<TreeSum::Subtree>> of_windows(table_.windows());
  const auto score = [&](int window, OpenModel& open, ThreadPool& pool) {
    if (open.shard().is_cut()) *part.mutable_seams() = JoinAlone(open, CrossingsFor(part), pool);
    const std::unique_ptr<Pass> pass = MakePass(open, part);
    TreeSum own = pass->NewSum();
    absl::Status status = RunPass(*pass, open.shard(), pool, kNoMemoryLimit, own);
    of_windows[window] = own.Release();
    return status;
  };
  EMFOLD_RETURN_IF_ERROR(ForEachWindow(score));
  TreeSum sum(AddInto);
  for (std::vector<TreeSum::Subtree>& subtrees : of_windows) {
    for (TreeSum::Subtree& subtree : subtrees) sum.Add(std::move(subtree));
  }
  return sum.Total();
}

absl::StatusOr<v1::ScoreResult> LocalScorer::ScoreTotal() {
  EMFOLD_RETURN_IF_ERROR(CheckWeightedAngles());
  EMFOLD_ASSIGN_OR_RETURN(AlignedVector<double> totals, SumTotals());
  if (totals[kImpossibleOfAnyWeight] > 0 && distribution_->model()->HasStates()) {
    may_cut_ = false;
    EMFOLD_ASSIGN_OR_RETURN(totals, SumTotals());
  }
  EMFOLD_RETURN_IF_ERROR(
      CheckTotalWeight(totals[kScoredWeight] + totals[kLeftOutWeight], request_.weight_column()));
  const ScoreCounts counts = {.impossible = static_cast<int64_t>(totals[kImpossibleRows]),
                              .unseen = static_cast<int64_t>(totals[kUnseenRows])};
  v1::ScoreResult result;
  result.set_left_out(totals[kLeftOutWeight]);
  if (counts.impossible == 0) result.set_log_likelihood(totals[kLogLikelihood]);
  for (const std::string& warning : Warnings(counts)) result.add_warnings(warning);
  return result;
}

absl::StatusOr<std::vector<std::string>> LocalScorer::ScoreRows(
    bool with_posteriors, absl::FunctionRef<void(const ResultLines&)> take) {
  may_cut_ = may_cut_ && CanScoreSegments(request_.options());
  absl::Mutex mutex;
  ScoreCounts counts;
  const auto score = [&](int /*window*/, OpenModel& open, ThreadPool& pool) {
    const std::optional<Command::Seams> seams =
        open.shard().is_cut() ? JoinToScoreRows(open, *distribution_, request_.options(), pool)
                              : Command::Seams();
    if (!seams) {
      may_cut_ = false;
      return absl::OkStatus();
    }
    const OwnChunks& chunks = open.shard().chunks();
    const int parts = static_cast<int>(std::min<int64_t>(
        chunks.all().size(), pool.threads() == 1 ? 1 : kPartsPerThread * pool.threads()));
    pool.ParallelFor(parts, [&](int part, int /*thread*/) {
      RowScorer scorer(open.bound(), distribution_->parameters(), distribution_->coefficients(),
                       request_.options());
      scorer.LimitTo(chunks.all().Part(part, parts));
      scorer.Join(TableOf(*seams));
      if (!with_posteriors) scorer.OmitPosteriors();
      for (ResultLines lines = scorer.Next(kBatchBytes); !lines.positions.empty();
           lines = scorer.Next(kBatchBytes))
        take(lines);
      const absl::MutexLock lock(&mutex);
      counts = Sum(counts, scorer.counts());
    });
    return absl::OkStatus();
  };
  const bool tried_to_cut = may_cut_;
  EMFOLD_RETURN_IF_ERROR(ForEachWindow(score));
  if (tried_to_cut && !may_cut_) EMFOLD_RETURN_IF_ERROR(ForEachWindow(score));
  return Warnings(counts);
}

std::vector<std::string> LocalScorer::Warnings(const ScoreCounts& counts) const {
  std::vector<std::string> warnings =
      ScoreWarnings(*distribution_->model(), table_.schema(), request_.options(), counts);
  if (!table_.note().empty()) warnings.insert(warnings.begin(), "detected: " + table_.note());
  return warnings;
}

}  // namespace emfold
