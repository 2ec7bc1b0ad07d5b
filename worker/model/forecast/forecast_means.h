// The exact part of a forecast from one chain: the probability of each state at each step ahead,
// and each column's mean or distribution of labels. With A the transitions into step t,
//
//   p_t(j) = the sum over i of p_(t-1)(i) A_ij
//   E[y_t] = the sum over j of p_t(j) E[y_t | state j]
//
// A normal family is linear in its lags, so E[y_t | state j] needs only their means given that
// state. These follow the same recursion, with the weights p_(t-1)(i) A_ij / p_t(j). See Krolzig,
// "Predicting Markov-switching vector autoregressive processes", 2000. Under any other family, a
// mean that depends on an unknown cell is left to the simulation.
#ifndef EMFOLD_WORKER_MODEL_FORECAST_FORECAST_MEANS_H_
#define EMFOLD_WORKER_MODEL_FORECAST_FORECAST_MEANS_H_

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "worker/model/forecast/forecast_plan.h"
#include "worker/model/imputing/cell_window.h"
#include "worker/model/imputing/step_states.h"

namespace emfold {

// Weighted sums for one column at one step. They are complete if `weight` is 1.
struct CellMean {
  double weight = 0;
  double sum = 0;
  double sine = 0;
  double cosine = 0;
  std::map<absl::string_view, double> weight_of_label;
};

// The cells that a forecast is given: a list for each column, from the first lag to the current
// step. The others are missing.
using KnownCells = std::vector<std::deque<DrawnCell>>;

class ForecastMeans final : private Imputer {
 public:
  // `weight` is the probability that the sequence came from this chain, and `at_origin` that of
  // each of its states. That is empty if the chain has not started.
  ForecastMeans(const Model& model, const ForecastPlan& plan, const StepStates& states,
                double weight, std::vector<double> at_origin);

  // Moves to the next step, and adds this chain's part to the mean of each column.
  void Advance(const std::vector<double>& transitions, const KnownCells& known, CellWindow& window,
               const Frame& frame, std::span<CellMean> means);
  const std::vector<double>& state_probabilities() const { return probabilities_; }

 private:
  void Move(const std::vector<double>& transitions);
  void FillWindow(int state, const KnownCells& known, CellWindow& window) const;

  void AddNumber(int input, int64_t cell, double weight, double mean) override;
  void AddAngle(int input, int64_t cell, double weight, double angle) override;
  void AddLabels(int input, int64_t cell, double weight,
                 std::span<const double> probabilities) override;
  std::span<const double> Keep(std::span<const double> values) override { return values; }
  bool filters() const override { return false; }

  const Model* model_;
  const ForecastPlan* plan_;
  const StepStates* states_;
  double weight_;
  std::vector<double> probabilities_;
  // Given each state: the mean of every column at lag 1, then at lag 2 and so on. NaN if unknown.
  std::vector<std::vector<double>> lagged_means_;
  // Given the state that is being imputed.
  std::vector<CellMean> of_state_;
};

// Whether the weights of some sums add up to 1.
inline bool IsComplete(const CellMean& mean) { return mean.weight > 1 - 1e-9; }

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FORECAST_FORECAST_MEANS_H_
