#include "worker/passes/open_model.h"

#include <algorithm>
#include <utility>

#include "worker/model/estep/working_memory.h"
#include "worker/passes/long_sequences.h"

namespace emfold {
namespace {

// Divisors of the memory limit. The first gives the room for the forward pages of all the threads,
// and the second for one batch of result lines from every rank.
constexpr int64_t kShareOfPages = 64;
constexpr int64_t kShareOfLines = 32;
constexpr int64_t kMinBatchBytes = 16'384;
// More threads score rows only while their memory is within this share, and each has enough to do.
constexpr int64_t kShareOfScorers = 16;
constexpr int64_t kStepsForScorer = 4096;

}  // namespace

OpenModel::OpenModel(std::shared_ptr<Shard> shard, BoundModel bound, ThreadPool& pool,
                     int64_t memory_limit, int ranks)
    : shard_(std::move(shard)),
      bound_(std::move(bound)),
      pool_(pool),
      memory_limit_(memory_limit),
      batch_bytes_(
          std::clamp(memory_limit / kShareOfLines / ranks, kMinBatchBytes, RowScorer::kBatchBytes)),
      evaluators_(pool.threads()) {
  bound_.LimitPages(memory_limit / kShareOfPages / pool.threads());
}

Reply::Workload OpenModel::Measure(const Command::Measure& command) const {
  Reply::Workload workload;
  if (command.has_score_options()) {
    const int64_t bytes = BytesToScoreRows(bound_, command.score_options(), command.future_csv());
    const int scorers = CountScorers(bytes);
    workload.set_scorer_bytes(scorers * bytes);
    workload.set_line_bytes(scorers *
                            BytesOfLines(bound_, command.score_options(), batch_bytes_ / scorers));
    return workload;
  }
  const OwnChunks& chunks = shard_->chunks();
  int64_t filled = 0;
  for (int64_t chunk = chunks.all().begin; chunk < chunks.all().end; ++chunk)
    filled += chunks.ObservationsOf(chunk).empty() ? 0 : 1;
  workload.set_first_chunk(chunks.all().begin);
  workload.set_end_chunk(chunks.all().end);
  workload.set_filled_chunks(filled);
  workload.set_steps(shard_->steps());
  workload.set_nonzero_statistics(CountNonzeroStatistics(bound_));
  workload.set_thread_bytes(BytesToEvaluate(bound_));
  workload.set_scoring_bytes(BytesToWeighUnseenLabels(bound_));
  workload.set_longest_to_cut(LongestToCut(bound_));
  return workload;
}

void OpenModel::Simulate(const OpenModel& generator, const Command::Simulate& command) {
  if (simulated_ == nullptr) simulated_ = std::make_unique<SimulatedCells>(bound_);
  const std::vector<double> parameters(command.parameters().begin(), command.parameters().end());
  bound_ = simulated_->Simulate(generator.bound(), parameters, KeyedRandom(command.random_key()));
  // An evaluator points into the binding that has just been replaced.
  for (std::unique_ptr<Evaluator>& evaluator : evaluators_) evaluator.reset();
}

void OpenModel::BeginScoring(const Command::ScoreRows& command) {
  for (std::unique_ptr<Evaluator>& evaluator : evaluators_) evaluator.reset();
  parameters_.assign(command.parameters().begin(), command.parameters().end());
  coefficients_ = Prepare(parameters_);
  seams_ = command.seams();
  const int scorers =
      CountScorers(BytesToScoreRows(bound_, command.options(), command.future_csv()));
  for (int i = 0; i < scorers; ++i) {
    RowScorer& scorer = *scorers_.emplace_back(std::make_unique<RowScorer>(
        bound_, parameters_, coefficients_, command.options(), command.future_csv()));
    if (scorers > 1) scorer.LimitTo(shard_->chunks().all().Part(i, scorers));
    scorer.Join(TableOf(seams_));
  }
}

std::vector<ResultLines> OpenModel::NextResults(ThreadPool& pool) {
  std::vector<ResultLines> results(scorers_.size());
  pool.ParallelFor(static_cast<int>(results.size()), [&](int i, int /*thread*/) {
    results[i] = scorers_[i]->Next(batch_bytes_ / std::ssize(results));
  });
  return results;
}

int OpenModel::CountScorers(int64_t bytes_of_scorer) const {
  const int64_t affordable =
      memory_limit_ / kShareOfScorers / std::max<int64_t>(bytes_of_scorer, 1);
  return static_cast<int>(std::clamp<int64_t>(
      std::min({affordable, shard_->chunks().all().size(), shard_->steps() / kStepsForScorer}), 1,
      pool_.threads()));
}

}  // namespace emfold
