// The simulated part of a forecast: many futures of one sequence, which advance together one step
// at a time. Each path keeps only its states and its lags, so memory does not grow with the steps.
// The draws are keyed by the seed, the sequence and the path, and so are the same on any ranks.
#ifndef EMFOLD_WORKER_MODEL_FORECAST_FORECAST_PATHS_H_
#define EMFOLD_WORKER_MODEL_FORECAST_FORECAST_PATHS_H_

#include <vector>

#include "worker/base/random.h"
#include "worker/model/forecast/forecast_means.h"
#include "worker/model/forecast/forecast_plan.h"
#include "worker/model/imputing/step_states.h"

namespace emfold {

class ForecastPaths {
 public:
  // One chain that a path follows. Its state is -1 if it has not started.
  struct Chain {
    // A position in the list that Advance is given.
    int index;
    int state;
  };

  ForecastPaths(const ForecastPlan& plan, const double* parameters, const double* coefficients);
  ForecastPaths(const ForecastPaths&) = delete;
  ForecastPaths& operator=(const ForecastPaths&) = delete;
  ~ForecastPaths() = default;

  void Clear() { paths_.clear(); }
  // Adds a path, whose chains must be in an order in which they can be drawn.
  void Add(std::vector<Chain> chains, KeyedRandom random);

  // The transitions of a chain into the last step of `known`.
  std::vector<double> Transitions(const StepStates& states, const KnownCells& known);
  // Draws that step on every path.
  void Advance(const std::vector<StepStates>& chains, const KnownCells& known);
  // Each path's cell at the latest step.
  std::vector<DrawnCell> CellsOf(int column) const;

 private:
  struct Path {
    std::vector<Chain> chains;
    KeyedRandom random;
    // For each column, its cells from the first lag to the latest step.
    std::vector<DrawnCell> cells;
  };

  size_t width() const { return plan_.lags + 1; }
  void DrawStep(const std::vector<StepStates>& chains,
                const std::vector<std::vector<double>>& transitions, Path& path);

  const ForecastPlan& plan_;
  std::vector<Draw::Target> targets_;
  std::vector<DrawnValue> columns_;
  Draw draw_;
  std::vector<Path> paths_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FORECAST_FORECAST_PATHS_H_
