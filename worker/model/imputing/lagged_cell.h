// The mean, or likeliest label, of a step's cell given all the others, where the next p steps have
// the cell as a lag. ExpectedColumn uses it to refine what StepsWithoutCell gives. The density of
// the value v at step t is proportional to the sum, over the states s of the steps t to t + p, of
//
//   before(s_t) after(s_(t+p)) times the product of each step's transition and its density given v.
//
// Labels and counts are summed over. Under normal families each log-density is a quadratic in v, so
// each path of states gives a normal distribution. If the paths grow too many, those that end in
// one state are merged, as in Kim, "Dynamic linear models with Markov-switching", 1994.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_LAGGED_CELL_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_LAGGED_CELL_H_

#include <cstdint>
#include <set>
#include <vector>

#include "worker/model/imputing/cell_window.h"
#include "worker/model/imputing/steps_without_cell.h"

namespace emfold {

class LaggedCell {
 public:
  // The frame must have the parameters and the coefficients. This works in its scratch.
  LaggedCell(const BoundModel& bound, const StepChains& chains, const Frame& frame);

  // `guess` is the mean without the later steps. The result is missing if the column's families
  // are of none of those kinds, or if the counts are spread too widely.
  DrawnCell Expect(const StepContext& context, double guess);

 private:
  enum class Kind : uint8_t { kLabels, kCounts, kNormal, kOther };
  using Logs = StepChains::Logs;

  Kind FindKind() const;
  bool IsOfColumn(int input) const;
  bool IsQuadratic(const Unit& unit) const;

  // The log-density under each state of the step `ahead` after the cell, if that has this value.
  Logs Emit(const StepContext& context, int ahead, DrawnCell value);
  std::vector<double> TransitionsInto(int64_t step) const;
  // The logs of the sum above, and of its part that ends with the cell's own step.
  struct Density {
    double whole;
    double filtered;
  };
  Density DensityOf(const StepContext& context, DrawnCell value);

  DrawnCell ExpectLabel(const StepContext& context);
  DrawnCell ExpectCount(const StepContext& context, double guess);
  DrawnCell ExpectNormal(const StepContext& context, double guess);

  const BoundModel& bound_;
  const StepChains& chains_;
  Frame frame_;
  CellWindow window_;
  // Those that the states read.
  std::set<int> inputs_;
  Kind kind_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_LAGGED_CELL_H_
