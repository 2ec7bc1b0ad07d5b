#include "worker/model/forecast/forecast_origins.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "worker/model/imputing/cell_window.h"

namespace emfold {

void ForecastOrigins::Find(Evaluator& evaluator, const double* parameters,
                           const double* coefficients) {
  block_ = evaluator.block();
  shares_.clear();
  steps_after_.clear();
  for (int i = 0; i < block_.real_rows; ++i) steps_after_.push_back(CountStepsAfterOrigin(i));
  const std::span<const double> log_densities = evaluator.Impute(parameters, coefficients, *this);
  for (int i = 0; i < block_.real_rows; ++i) {
    const bool is_left_out = bound_.weights().LacksPredictor(static_cast<int64_t>(block_.key) + i);
    if (is_left_out || !std::isfinite(log_densities[i])) steps_after_[i] = -1;
  }
}

int64_t ForecastOrigins::CountStepsAfterOrigin(int row) const {
  for (int64_t after = 0;; ++after) {
    bool is_complete = true;
    for (int j = 0; j < std::ssize(block_.inputs); ++j) {
      const int lag = bound_.model().inputs()[j].covariate.lag;
      if (lag == 0) continue;
      const Range cells = block_.CellsOf(j, row);
      const int64_t cell = cells.end - after - lag;
      if (cell < cells.begin) return -1;
      is_complete = is_complete && !ReadCell(bound_, j, cell).is_missing();
    }
    if (is_complete) return after;
  }
}

int64_t ForecastOrigins::OriginIn(const Node& hmm, int row) const {
  const Range steps = block_.CellsOf(hmm.place().first_input, row);
  const int64_t origin = steps.end - 1 - steps_after_[row];
  return Exists(row) && origin >= steps.begin + hmm.place().lags ? origin : -1;
}

void ForecastOrigins::AddShares(const Node& node, const Frame& frame, ConstTile shares) {
  const bool is_hmm = node.decodable() != nullptr;
  // A mixture of steps chooses afresh at each one.
  if (!is_hmm && frame.block.level > 0) return;
  std::vector<double>& kept = shares_[node.place().index];
  kept.resize(static_cast<size_t>(block_.real_rows) * shares.lines);
  for (int i = 0; i < block_.real_rows; ++i) {
    const int64_t at = (is_hmm ? OriginIn(node, i) : block_.offset + i) - frame.block.offset;
    if (at < 0 || at >= frame.block.real_rows) continue;
    for (int line = 0; line < shares.lines; ++line)
      kept[(static_cast<size_t>(i) * shares.lines) + line] = shares[line][at];
  }
}

std::vector<double> ForecastOrigins::Posteriors(const Unit& unit, int row) const {
  const Node& node = *unit.node;
  const auto kept = shares_.find(node.place().index);
  if (kept == shares_.end()) return {};
  std::vector<double> posteriors(node.components());
  for (size_t k = 0; k < posteriors.size(); ++k)
    posteriors[k] =
        kept->second[(((row * posteriors.size()) + k) * node.place().copies) + unit.copy];
  const double total = std::accumulate(posteriors.begin(), posteriors.end(), 0.0);
  if (total <= 0) return {};
  for (double& each : posteriors) each /= total;
  return posteriors;
}

}  // namespace emfold
