// Produces the result for each row of a shard, a batch at a time. The result is a log-density with
// posteriors, or for an hmm those of each step, or the row with its missing cells filled in. Each
// rank has one for a score job, ScoreTable one for a call, and LocalScorer one for each thread.
#ifndef EMFOLD_WORKER_MODEL_RESULTS_ROW_SCORER_H_
#define EMFOLD_WORKER_MODEL_RESULTS_ROW_SCORER_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/estep/evaluator.h"
#include "worker/model/estep/unseen_labels.h"
#include "worker/model/forecast/forecaster.h"
#include "worker/model/imputing/conditional_sampler.h"
#include "worker/model/results/expected_column.h"
#include "worker/model/results/imputation.h"
#include "worker/model/results/result_lines.h"
#include "worker/model/results/score_warnings.h"

namespace emfold {

class RowScorer {
 public:
  // The options and the future must have passed ResultFormat::Of. The arrays must outlive it.
  RowScorer(const BoundModel& bound, std::span<const double> parameters,
            std::span<const double> coefficients, v1::ScoreOptions options,
            absl::string_view future_csv = {});

  // Leaves out all but these chunks of the shard, which must not be none. Call it before Next.
  void LimitTo(Range chunks);
  // For a shard whose long sequences are cut. The options must then ask for the steps' states
  // alone, and no sequence may be impossible. The table's arrays must outlive the scorer.
  void Join(const SeamTable& seams) { seams_ = seams; }
  // Saves time if nobody will read them. See ResultLines::has_posteriors.
  void OmitPosteriors() { writes_posteriors_ = false; }

  static constexpr int64_t kBatchBytes = int64_t{1} << 20U;

  // Returns the next lines, stopping once they have `batch_bytes`. It returns none at the end.
  ResultLines Next(int64_t batch_bytes = kBatchBytes);
  // Counts the results so far, without regard to their weights.
  const ScoreCounts& counts() const { return counts_; }

 private:
  void BeginBlock(ResultLines& results);
  void Impute(Range observations);
  void DrawNextCopy();
  void AddImputedRow(int64_t row, ResultLines& results) const;
  void AddKeptCells(Range rows, int64_t observation, int64_t step, ResultLines& results) const;
  void ScoreBlock();
  void AddObservations(ResultLines& results);
  void AddSteps(const Decoder::Page& page, ResultLines& results);
  void AddStepOfExpected(int64_t step, ResultLines& results) const;
  double LogDensityOf(const Block& block, int row, double of_known_cells) const;
  void CountImpossible(std::span<const double> log_densities);

  Evaluator evaluator_;
  std::span<const double> parameters_;
  std::span<const double> coefficients_;
  v1::ScoreOptions options_;
  std::vector<int> kept_columns_;
  SeamTable seams_;
  Range observations_left_;
  // A block can have more results than a batch holds. These three keep the place within it.
  std::unique_ptr<Decoder> decoder_;
  Range rows_to_write_;
  Range steps_to_write_;
  // The block's results, unless the root is an hmm.
  ConstTile posteriors_ = {};
  // Only while it draws.
  std::span<const double> log_densities_;
  std::vector<ResultLines::Score> scores_;
  Imputation imputation_;
  // Null unless the options ask for draws. `draw_` is the copy of the block that is being written,
  // from 1, and `draws_left_` more follow it.
  std::unique_ptr<ConditionalSampler> sampler_;
  int draw_ = 0;
  int draws_left_ = 0;
  UnseenLabels unseen_;
  std::vector<std::unique_ptr<ExpectedColumn>> expected_;
  // When imputing: one for each lagged column that has gaps.
  std::vector<std::unique_ptr<ExpectedColumn>> lone_gaps_;
  // The first expected column that is a column of steps, if any is.
  const ExpectedColumn* of_steps_ = nullptr;
  // Null unless the options ask for a forecast.
  std::unique_ptr<Forecaster> forecaster_;
  ScoreCounts counts_;
  bool writes_posteriors_ = true;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_ROW_SCORER_H_
