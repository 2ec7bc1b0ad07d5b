// Turns what a Forecaster knows of one column at one step into the cells of its result. The exact
// sums are used if they are complete, and otherwise the simulated cells. The limits of an interval
// are always quantiles of the simulated cells.
#ifndef EMFOLD_WORKER_MODEL_RESULTS_FORECAST_CELLS_H_
#define EMFOLD_WORKER_MODEL_RESULTS_FORECAST_CELLS_H_

#include <span>

#include "worker/model/results/forecast_means.h"
#include "worker/model/results/result_lines.h"

namespace emfold {

// Adds the likeliest label.
void AddForecastLabel(const CellMean& exact, std::span<const DrawnCell> simulated,
                      ResultLines& results);

// Adds the mean and the two limits. For angles, the limits lie either side of the mean direction.
void AddForecastNumbers(const Input& input, double level, const CellMean& exact,
                        std::span<const DrawnCell> simulated, ResultLines& results);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_FORECAST_CELLS_H_
