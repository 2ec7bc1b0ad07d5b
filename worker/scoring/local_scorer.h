// Scores one table in the caller's process, with the checks, the passes and the bits of a score
// job. Python calls it through the library in module/.
//
// A scorer starts and ends its own threads, and shares only the immutable model with other scorers.
// Many can therefore run at once, and a forked child inherits nothing that it must repair.
#ifndef EMFOLD_WORKER_SCORING_LOCAL_SCORER_H_
#define EMFOLD_WORKER_SCORING_LOCAL_SCORER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "emfold/v1/job.pb.h"
#include "worker/model/compiled/distribution.h"
#include "worker/passes/open_model.h"
#include "worker/scoring/local_table.h"

namespace emfold {

// A distribution, with what every scorer of it needs to know.
struct ScoringModel {
  explicit ScoringModel(std::shared_ptr<const Distribution> built);

  std::shared_ptr<const Distribution> distribution;
  // The LooseName of each column of which the model needs only the numbers.
  absl::flat_hash_set<std::string> plain_columns;
};

class LocalScorer {
 public:
  // Uses the request's weights and options. It starts threads only if the table is worth them: one
  // for each usable core, up to `max_threads`. The viewed cells must outlive the scorer.
  static absl::StatusOr<LocalScorer> Open(const ScoringModel& model, const GivenTable& given,
                                          v1::SubmitScoreRequest request, int max_threads);

  const ResultFormat& format() const { return format_; }

  // Returns the log-likelihood, unless a row is impossible, and the warnings.
  absl::StatusOr<v1::ScoreResult> ScoreTotal();

  // Hands every result line to `take`, which several threads call at once. Returns the warnings.
  absl::StatusOr<std::vector<std::string>> ScoreRows(
      bool with_posteriors, absl::FunctionRef<void(const ResultLines&)> take);

 private:
  // `pool` has the threads that are free to share the window's chunks.
  using WindowVisitor =
      absl::FunctionRef<absl::Status(int window, OpenModel& open, ThreadPool& pool)>;

  LocalScorer(std::shared_ptr<const Distribution> distribution, v1::SubmitScoreRequest request,
              std::unique_ptr<ThreadPool> pool, LocalTable table, ResultFormat format);

  // Returns the error of the earliest window that fails.
  absl::Status ForEachWindow(WindowVisitor visit);
  absl::Status OpenAndVisit(const std::shared_ptr<Shard>& shard, int window, ThreadPool& pool,
                            WindowVisitor visit);
  absl::StatusOr<AlignedVector<double>> SumTotals();
  absl::Status CheckWeightedAngles();
  std::vector<std::string> Warnings(const ScoreCounts& counts) const;

  std::shared_ptr<const Distribution> distribution_;
  v1::SubmitScoreRequest request_;
  std::unique_ptr<ThreadPool> pool_;
  LocalTable table_;
  ResultFormat format_;
  // Whether long sequences may be cut, as a ModelSession would cut them.
  bool may_cut_ = true;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_SCORING_LOCAL_SCORER_H_
