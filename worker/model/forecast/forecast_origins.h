// Where each forecast starts: the posterior, given a sequence's history, of the components above it
// and of its state. A Forecaster passes it to Evaluator::Impute, which hands it the weights that
// each mixture and hmm gives to its components.
//
// The "origin" is the last step whose lags are all there for the next one. That is the sequence's
// last step, unless a lagged column has a gap near its end. The steps after the origin are
// simulated like those of the future, except that their known cells are kept.
#ifndef EMFOLD_WORKER_MODEL_FORECAST_FORECAST_ORIGINS_H_
#define EMFOLD_WORKER_MODEL_FORECAST_FORECAST_ORIGINS_H_

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "worker/model/estep/evaluator.h"
#include "worker/model/node/generative.h"

namespace emfold {

class ForecastOrigins final : public Imputer {
 public:
  explicit ForecastOrigins(const BoundModel& bound) : bound_(bound) {}

  // Studies the evaluator's block. A `row` below is an observation of that block.
  void Find(Evaluator& evaluator, const double* parameters, const double* coefficients);

  // False if the history is impossible, lacks a mixture's predictor, or never has all the lags.
  bool Exists(int row) const { return steps_after_[row] >= 0; }
  int64_t StepsAfter(int row) const { return steps_after_[row]; }
  // The probabilities of a mixture's components, or of an hmm's states at the origin, given that
  // the sequence came from this unit. Empty if the chain starts only after the origin.
  std::vector<double> Posteriors(const Unit& unit, int row) const;

  void AddShares(const Node& node, const Frame& frame, ConstTile shares) override;
  void AddNumber(int /*input*/, int64_t /*cell*/, double /*weight*/, double /*mean*/) override {}
  void AddAngle(int /*input*/, int64_t /*cell*/, double /*weight*/, double /*angle*/) override {}
  void AddLabels(int /*input*/, int64_t /*cell*/, double /*weight*/,
                 std::span<const double> /*probabilities*/) override {}
  std::span<const double> Keep(std::span<const double> values) override { return values; }
  bool filters() const override { return false; }

 private:
  int64_t CountStepsAfterOrigin(int row) const;
  // The position of a row's origin among the steps of an hmm, or -1 if it describes no such step.
  int64_t OriginIn(const Node& hmm, int row) const;

  const BoundModel& bound_;
  Block block_;
  std::vector<int64_t> steps_after_;
  // For each node, by its index: each row's shares, with the node's lines side by side.
  std::map<int, std::vector<double>> shares_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FORECAST_FORECAST_ORIGINS_H_
