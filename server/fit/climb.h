#ifndef EMFOLD_SERVER_FIT_CLIMB_H_
#define EMFOLD_SERVER_FIT_CLIMB_H_

#include <optional>
#include <string>
#include <tuple>

#include "server/fit/plan.h"
#include "worker/model/estimator.h"

namespace emfold {

// One start's way up the objective.
struct Climb {
  int number = 0;
  Estimate estimate;
  // M-steps behind the estimate.
  int iterations = 0;
  // Of the last estimate that was evaluated. The gain is per weighted row.
  double log_likelihood = 0;
  double objective = 0;
  double gain = 0;
  // These are set when it stops.
  v1::FitResult::StopReason stop_reason = v1::FitResult::STOP_REASON_UNSPECIFIED;
  std::optional<std::string> collapse;
  std::vector<std::vector<double>> occupancies;

  // Takes the log-likelihood of the current estimate, and decides whether to stop.
  void Record(double new_log_likelihood, const Model& model, double total_weight,
              const SearchOptions& options);

  bool stopped() const { return stop_reason != v1::FitResult::STOP_REASON_UNSPECIFIED; }

  // A collapsed start loses to any sound one. Of two equals the earlier wins.
  bool Beats(const Climb& other) const {
    return std::tuple(!collapse, objective, other.number) >
           std::tuple(!other.collapse, other.objective, number);
  }
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_CLIMB_H_
