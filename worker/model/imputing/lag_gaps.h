// Fills the gaps of an autoregression from both sides, for Imputation. A leaf alone would use only
// the steps before a gap, and could not go past its first cell.
//
// Each step of a normal family with lags gives one equation for each of its columns:
//
//   y_t = intercept + the sum of coefficient * predictor + noise.
//
// Components and states are averaged with their posterior weights. The missing cells then minimise
// the sum of noise^2 / variance, which for one Gaussian autoregression gives their exact
// conditional means. See Brubacher and Wilson, "Interpolating time series with application to the
// estimation of holiday effects on electricity demand", 1976.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_LAG_GAPS_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_LAG_GAPS_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/model/estep/bound_model.h"
#include "worker/model/imputing/step_states.h"

namespace emfold {

class LagGaps {
 public:
  // For one block of observations.
  LagGaps(const BoundModel& bound, const Block& block, const double* parameters);

  // Takes what Imputer::AddShares is given.
  void AddShares(const Node& node, const Block& block, ConstTile shares);

  // Calls fill(column, cell, mean, has_known_neighbour) for each missing cell. The last argument
  // says whether the cell's family has another column that is known at that step.
  void Solve(absl::FunctionRef<void(int, int64_t, double, bool)> fill);

 private:
  // A cell's position, and its column in the schema. This order keeps the equations banded.
  using Cell = std::pair<int64_t, int>;

  // Weighted sums for the residual constant + the sum of slope * missing cell.
  struct Equation {
    double weight = 0;
    double constant = 0;
    double variance = 0;
    std::map<Cell, double> slopes;
    bool has_known_neighbour = false;
  };

  // A normal family of steps, and the line of the nearest mixture or hmm that weighs it.
  struct Leaf {
    const Unit* unit;
    const Node* parent;
    int line;
    CovariateReader reader;
  };

  void FindLeaves(const UnitTree& tree, const Unit& unit, const Node* parent, int line);
  int ColumnOf(int input) const;
  void AddSteps(const Leaf& leaf, Range steps, double weight);
  void AddStep(const Leaf& leaf, int64_t step, double weight);

  const BoundModel& bound_;
  const double* parameters_;
  std::vector<Leaf> leaves_;
  std::map<Cell, Equation> equations_;
  // For a missing lag that has no equation of its own: the column's fitted mean and variance.
  std::map<Cell, Equation> priors_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_LAG_GAPS_H_
