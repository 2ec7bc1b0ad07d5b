#ifndef EMFOLD_SERVER_FIT_DRIVER_DRIVER_H_
#define EMFOLD_SERVER_FIT_DRIVER_DRIVER_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "emfold/v1/job.pb.h"
#include "server/cluster/cluster.h"
#include "server/fit/auto/structure_race.h"
#include "server/fit/driver/model_selection.h"
#include "server/fit/plan/plan.h"
#include "server/fit/search/outliers.h"
#include "server/fit/uncertainty/error_stage.h"
#include "server/metrics/metrics.h"
#include "worker/model/mstep/running_statistics.h"

namespace emfold {

// Runs one fit from its plan to its result. It is a state machine that owns no thread: the fit's
// job calls Advance until fitted() is set, and may write a checkpoint between any two calls.
//
// The stages are:
//   1. Hold out data, if there is a validation fraction.
//   2. Choose a model, if the spec has an `auto` (StructureRace).
//   3. Check the data, search each number of components, and pick the best (ModelSelection).
//   4. If the best has outliers, run a second selection without them. That replaces the first if it
//      fits the other rows clearly better, and this stage is then repeated.
//   5. Find the standard errors, if they are wanted (ErrorStage).
//   6. Collect the statistics that online updates will build on.
class FitDriver {
 public:
  // Set only `data.whole`, and `data.held_out` if there is a validation dataset. `metrics` may be
  // null.
  FitDriver(Cluster& cluster, Metrics* metrics, FitData data, FitPlan plan);

  // Takes one step, which is usually one round.
  absl::Status Advance();

  // How many times Advance has been called, including before any checkpoint that was resumed.
  int64_t steps() const { return steps_; }

  // Whether there is state to save, which is from when the searches begin until the fit is done.
  bool has_checkpoint() const { return selection_ != nullptr; }
  // Writes the fit's state. The last Advance must have succeeded. It does not use the cluster.
  absl::Status Checkpoint(Archive::Sink sink);
  // Restores a checkpoint into a new driver, which then reaches the same bits on any cluster.
  // Returns DATA_LOSS if the checkpoint is of another fit, or of another version of the search.
  absl::Status Resume(Archive::Source source, uint64_t max_bytes);

  // Absent unless the last round advanced the race, some start or the standard errors.
  const std::optional<v1::FitProgress>& progress() const { return progress_; }
  // Null until the fit is done. result() is then complete, except for the model's id.
  const std::shared_ptr<const Distribution>& fitted() const { return fitted_; }
  const v1::FitResult& result() const { return result_; }

  RunningStatistics TakeRunning() { return std::move(running_); }
  // Absent unless the finished fit has standard errors.
  std::optional<v1::Uncertainty> TakeUncertainty() { return std::move(uncertainty_); }
  // The time spent in the searches' rounds. It starts from zero again on resuming.
  const v1::PhaseTimes& times() const { return times_; }

 private:
  absl::Status Serialise(Archive& archive);
  absl::Status HoldOut();
  absl::Status ChooseModel();
  absl::Status BeginSearches();
  absl::StatusOr<std::unique_ptr<ModelSelection>> SelectWithout(std::span<const int64_t> rows);
  absl::Status RunRound(ModelSelection& selection);
  int64_t CountPasses() const;
  void NoteTimes(const Round& round);
  absl::Status LookForOutliers();
  absl::Status ChooseBetweenSelections();
  absl::StatusOr<ModelSession::ScoreTotals> Score(const Distribution& distribution,
                                                  const ResidentDataset& dataset);
  bool WantsErrors() const;
  absl::Status SurviveUnaskedErrors(const absl::Status& status);
  absl::Status BeginErrors();
  absl::Status RunRoundOfErrors();
  absl::Status Finish();
  absl::Status KeepResult();

  Cluster& cluster_;
  Metrics* metrics_;
  FitData data_;
  FitPlan plan_;
  int64_t steps_ = 0;
  // Null except in stage 2. After it, what the race has to report, and the start that it found.
  std::unique_ptr<StructureRace> race_;
  v1::FitResult report_of_race_;
  std::vector<SearchSetup> setups_;
  // The current selection, which is fitted to all the rows but `left_out_`. Those are sorted.
  std::unique_ptr<ModelSelection> selection_;
  std::vector<int64_t> left_out_;
  // The outliers under that selection's result, and a second selection that also leaves them out.
  Outliers outliers_;
  std::unique_ptr<ModelSelection> without_outliers_;
  // How often a second selection has replaced the first, and the passes made outside the current
  // two.
  int replacements_ = 0;
  double earlier_passes_ = 0;
  // It refers to `selection_`.
  std::unique_ptr<ErrorStage> errors_;
  std::optional<v1::Uncertainty> uncertainty_;
  std::optional<v1::FitProgress> progress_;
  v1::FitResult result_;
  MemoryBudget::Claim memory_of_result_;
  std::shared_ptr<const Distribution> fitted_;
  RunningStatistics running_;
  v1::PhaseTimes times_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_DRIVER_DRIVER_H_
