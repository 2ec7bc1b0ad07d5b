#ifndef EMFOLD_WORKER_RUNTIME_MODEL_SESSION_H_
#define EMFOLD_WORKER_RUNTIME_MODEL_SESSION_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/model/bound_model.h"
#include "worker/model/results/result_lines.h"
#include "worker/runtime/cluster.h"

namespace emfold {

// A model's structure, open on every rank against one dataset. Rounds then send only numbers.
class ModelSession {
 public:
  // One set of parameters' part of an E-step.
  struct Expectation {
    double log_likelihood;
    std::vector<double> statistics;
  };

  struct ScoreTotals {
    double log_likelihood;
    double weight;
    double weight_of_rows;
    int64_t impossible_rows;
    int64_t unseen_rows;
  };

  static absl::StatusOr<std::unique_ptr<ModelSession>> Open(Cluster& cluster, uint64_t dataset,
                                                            const Model& model,
                                                            const JobColumns& columns);
  ModelSession(const ModelSession&) = delete;
  ModelSession& operator=(const ModelSession&) = delete;
  ~ModelSession();

  // Each of these is one round, however many starts ride in it.
  absl::StatusOr<std::vector<Expectation>> Expect(
      std::span<const std::span<const double>> parameters);
  absl::StatusOr<std::vector<std::vector<double>>> Assign(Command::Assign request);
  absl::StatusOr<ScoreTotals> Score(std::span<const double> parameters);

  // Each call gives every shard's next results. Empty at the end.
  absl::StatusOr<std::vector<ResultLines>> ScoreRows(std::span<const double> parameters,
                                                     const v1::ScoreOptions& options);

 private:
  explicit ModelSession(Cluster& cluster) : cluster_(cluster), handle_(cluster.NewHandle()) {}

  absl::StatusOr<Cluster::Result> Run(Command command);

  Cluster& cluster_;
  uint64_t handle_;
  bool is_scoring_rows_ = false;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_MODEL_SESSION_H_
