#ifndef EMFOLD_SERVER_FIT_DRIVER_H_
#define EMFOLD_SERVER_FIT_DRIVER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "server/fit/climb.h"
#include "server/fit/data_checks.h"
#include "server/fit/starter.h"
#include "server/metrics/metrics.h"
#include "worker/model/distribution.h"

namespace emfold {

// A fit, as a state machine that advances one round at a time and owns no thread:
//   check the data -> survey it -> { start a batch -> climb together } ... -> score the best.
class FitDriver {
 public:
  FitDriver(Cluster& cluster, Metrics& metrics, std::shared_ptr<const ResidentDataset> dataset,
            FitPlan plan);

  // Runs one round, on the cluster's thread.
  absl::Status Advance();

  // Absent until some start has a log-likelihood.
  const std::optional<v1::FitProgress>& progress() const { return progress_; }

  // Null until the fit is done. The result then lacks only the model's id.
  const std::shared_ptr<const Distribution>& fitted() const { return fitted_; }
  const v1::FitResult& result() const { return result_; }

 private:
  absl::Status Check();
  absl::Status Survey();
  absl::Status Start();
  absl::Status Iterate();
  absl::Status Finish();

  int BatchSize() const;
  void Retire(Climb climb, std::span<const double> statistics);
  void NoteProgress();
  void CountPasses(int64_t passes) { result_.set_passes(result_.passes() + passes); }
  void WarnOfOutcome();

  Cluster& cluster_;
  Metrics& metrics_;
  std::shared_ptr<const ResidentDataset> dataset_;
  FitPlan plan_;

  CheckedFit fit_;
  std::unique_ptr<ModelSession> session_;
  std::unique_ptr<Estimator> estimator_;
  bool is_surveyed_ = false;
  // With every component alike. Absent if the model has no choice of components, or labels make it.
  std::optional<double> pooled_log_likelihood_;
  std::unique_ptr<Starter> starter_;
  int starts_begun_ = 0;
  std::vector<Climb> climbing_;
  // The best of those that have stopped.
  Climb best_;
  int starts_finished_ = 0;

  std::optional<v1::FitProgress> progress_;
  v1::FitResult result_;
  std::shared_ptr<const Distribution> fitted_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_DRIVER_H_
