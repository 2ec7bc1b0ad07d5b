#ifndef EMFOLD_WORKER_PASSES_OPEN_MODEL_H_
#define EMFOLD_WORKER_PASSES_OPEN_MODEL_H_

#include <memory>
#include <vector>

#include "worker/base/thread_pool.h"
#include "worker/model/estep/evaluator.h"
#include "worker/model/results/row_scorer.h"
#include "worker/model/results/simulated_cells.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// What a rank keeps for one ModelSession between rounds: the model bound to the rank's shard, and
// each thread's working memory. The passes of a round run against it.
class OpenModel {
 public:
  // `memory_limit` sets the size of an hmm's cached pages, and of a batch of result lines.
  OpenModel(std::shared_ptr<Shard> shard, BoundModel bound, ThreadPool& pool, int64_t memory_limit,
            int ranks);
  OpenModel(const OpenModel&) = delete;
  OpenModel& operator=(const OpenModel&) = delete;
  ~OpenModel() = default;

  const Shard& shard() const { return *shard_; }
  const BoundModel& bound() const { return bound_; }
  const Model& model() const { return bound_.model(); }

  AlignedVector<double> Prepare(std::span<const double> parameters) const {
    return model().Prepare(parameters, &pool_);
  }

  // Returns a thread's Evaluator, which is made on first use. Only that thread may call it.
  Evaluator& EvaluatorOf(int thread) {
    std::unique_ptr<Evaluator>& evaluator = evaluators_[thread];
    if (evaluator == nullptr) evaluator = std::make_unique<Evaluator>(bound_);
    return *evaluator;
  }

  Reply::Workload Measure(const Command::Measure& command) const;

  // From now on the passes read cells that are drawn from `generator`, in place of the real ones.
  void Simulate(const OpenModel& generator, const Command::Simulate& command);

  // Starts computing a result for each row. NextResults then returns a batch from each thread, and
  // only empty ones at the end.
  void BeginScoring(const Command::ScoreRows& command);
  std::vector<ResultLines> NextResults(ThreadPool& pool);

 private:
  // How many threads score rows, if each takes this much memory.
  int CountScorers(int64_t bytes_of_scorer) const;

  std::shared_ptr<Shard> shard_;
  BoundModel bound_;
  ThreadPool& pool_;
  int64_t memory_limit_;
  // For all the threads together.
  int64_t batch_bytes_;
  std::vector<std::unique_ptr<Evaluator>> evaluators_;
  std::vector<double> parameters_;
  AlignedVector<double> coefficients_;
  Command::Seams seams_;
  std::vector<std::unique_ptr<RowScorer>> scorers_;
  std::unique_ptr<SimulatedCells> simulated_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_OPEN_MODEL_H_
