// Fits of one model to replicates of its data, which the bootstrap's errors and its test share.
#ifndef EMFOLD_SERVER_FIT_UNCERTAINTY_REFIT_H_
#define EMFOLD_SERVER_FIT_UNCERTAINTY_REFIT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/search/race.h"
#include "server/fit/search/search_memory.h"

namespace emfold {

// The real rows, from which replicates are made.
struct ReplicateSource {
  Resident dataset;
  JobColumns columns;
};

// Says why the data of this fit cannot be simulated, or returns nothing if it can.
std::optional<std::string> FindObstacleToSimulation(const Model& model, const FitPlan& plan);

// Returns the rows whose cells a simulation replaces. An observation of frequency w needs w
// independent draws, so it is written out that many times, once for all the replicates.
absl::StatusOr<ReplicateSource> SourceOfSimulations(Cluster& cluster, const Resident& dataset,
                                                    const FitPlan& plan, const CheckedFit& fit);

// What all the refits of one model have in common: a session on the real rows, the M-step, the
// rules for stopping, and the claims on memory.
class RefitContext {
 public:
  // Surveys the rows, as a Search does. A refit stops with about `gain_left` nats left to gain.
  static absl::StatusOr<std::unique_ptr<RefitContext>> Begin(Cluster& cluster,
                                                             ReplicateSource source,
                                                             const CheckedFit& fit,
                                                             double gain_left);
  RefitContext(const RefitContext&) = delete;
  RefitContext& operator=(const RefitContext&) = delete;
  ~RefitContext() = default;

  const Estimator& estimator() const { return estimator_; }
  const EmContext& em_context() const { return real_.em_context; }
  ModelSession& session() const { return *real_.session; }

  // How many replicates of `runs` EM runs each should share a round, up to `wanted`. It depends on
  // the memory limit, so no result may depend on it.
  int ChooseBatch(int wanted, int runs, bool are_simulated) const;
  // Claims rank 0's memory for this many EM runs at once.
  absl::Status ClaimRuns(int64_t runs);
  // Opens another session on the rows, and claims the memory for it to hold a simulation.
  absl::StatusOr<EmProblem> OpenForSimulation();

 private:
  RefitContext(Cluster& cluster, ReplicateSource source, const CheckedFit& fit,
               SearchMemory memory);

  absl::Status Survey();
  int64_t ValuesOfRun() const;

  Cluster& cluster_;
  ReplicateSource source_;
  double cost_of_pass_;
  SearchMemory memory_;
  MemoryBudget::Claim memory_of_cells_;
  int simulations_ = 0;
  Estimator estimator_;
  EmProblem real_;
};

// One run of EM on a replicate, from given parameters.
class Refit {
 public:
  Refit() = default;
  explicit Refit(std::vector<double> start)
      : em_run_(0, Estimate{.parameters = std::move(start)}) {}

  ModelSession::Evaluation evaluation() const;
  void ReceiveEStep(const ModelSession::Expectation& expectation, const EmContext& em_context);

  // Whether the replicate has no rows, or some that are impossible. The run then has no point.
  bool has_failed() const { return has_failed_; }
  bool has_ended() const { return has_failed_ || em_run_.stopped(); }
  const EmRun& em_run() const { return em_run_; }
  int passes() const { return passes_; }

  void Serialise(auto& archive) { archive(em_run_, has_failed_, passes_); }

 private:
  EmRun em_run_;
  bool has_failed_ = false;
  int passes_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_UNCERTAINTY_REFIT_H_
