// Turns what a Forecaster knows of one column at one step into the cells of its result. The exact
// sums are used if they are complete, and otherwise the simulated cells. The limits of an interval
// are always quantiles of the simulated cells.
#ifndef EMFOLD_WORKER_MODEL_FORECAST_FORECAST_CELLS_H_
#define EMFOLD_WORKER_MODEL_FORECAST_FORECAST_CELLS_H_

#include <span>
#include <string>
#include <vector>

#include "worker/model/forecast/forecast_means.h"

namespace emfold {

// Adds the likeliest label.
void AddForecastLabel(const CellMean& exact, std::span<const DrawnCell> simulated,
                      std::vector<std::string>& cells);

// Adds the mean and the two limits. For angles, the limits lie either side of the mean direction.
void AddForecastNumbers(const Input& input, double level, const CellMean& exact,
                        std::span<const DrawnCell> simulated, std::vector<std::string>& cells);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FORECAST_FORECAST_CELLS_H_
