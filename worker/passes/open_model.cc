#include "worker/passes/open_model.h"

#include <algorithm>
#include <utility>

#include "worker/model/estep/working_memory.h"

namespace emfold {
namespace {

// Divisors of the memory limit. The first gives the room for the forward pages of all the threads,
// and the second for one batch of result lines from every rank.
constexpr int64_t kShareOfPages = 64;
constexpr int64_t kShareOfLines = 32;
constexpr int64_t kMinBatchBytes = 16'384;

}  // namespace

OpenModel::OpenModel(std::shared_ptr<Shard> shard, BoundModel bound, ThreadPool& pool,
                     int64_t memory_limit, int ranks)
    : shard_(std::move(shard)),
      bound_(std::move(bound)),
      pool_(pool),
      batch_bytes_(
          std::clamp(memory_limit / kShareOfLines / ranks, kMinBatchBytes, RowScorer::kBatchBytes)),
      evaluators_(pool.threads()) {
  bound_.LimitPages(memory_limit / kShareOfPages / pool.threads());
}

Reply::Workload OpenModel::Measure(const Command::Measure& command) const {
  Reply::Workload workload;
  if (command.has_score_options()) {
    workload.set_scorer_bytes(
        BytesToScoreRows(bound_, command.score_options(), command.future_csv()));
    workload.set_line_bytes(BytesOfLines(bound_, command.score_options(), batch_bytes_));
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
  scorer_ = std::make_unique<RowScorer>(bound_, parameters_, coefficients_, command.options(),
                                        command.future_csv());
}

}  // namespace emfold
