#include "worker/model/forecast/forecast_paths.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

std::vector<Draw::Target> TargetsOf(const ForecastPlan& plan) {
  std::vector<Draw::Target> targets;
  targets.reserve(plan.column_of_input.size());
  // An input outside the steps is never drawn, so any column will do for it.
  for (const int column : plan.column_of_input) {
    targets.push_back(
        {.column = std::max(column, 0), .level = 1, .is_described = false, .is_given = true});
  }
  return targets;
}

}  // namespace

ForecastPaths::ForecastPaths(const ForecastPlan& plan, const double* parameters,
                             const double* coefficients)
    : plan_(plan),
      targets_(TargetsOf(plan)),
      columns_(plan.columns.size()),
      draw_(parameters, coefficients, KeyedRandom(0), /*length=*/0, targets_, columns_) {
  for (DrawnValue& column : columns_) column.items.resize(width());
}

void ForecastPaths::Add(std::vector<Chain> chains, KeyedRandom random) {
  paths_.push_back({.chains = std::move(chains),
                    .random = random,
                    .cells = std::vector<DrawnCell>(columns_.size() * width())});
}

std::vector<double> ForecastPaths::Transitions(const StepStates& states, const KnownCells& known) {
  for (size_t j = 0; j < columns_.size(); ++j) columns_[j].items.back().cell = known[j].back();
  std::vector<double> transitions;
  draw_.AtStep(plan_.lags, [&] { transitions = states.TransitionsInto(draw_); });
  return transitions;
}

void ForecastPaths::Advance(const std::vector<StepStates>& chains, const KnownCells& known) {
  PausableTask::PausePoint();
  std::vector<std::vector<double>> transitions;
  transitions.reserve(chains.size());
  for (const StepStates& states : chains) transitions.push_back(Transitions(states, known));
  for (Path& path : paths_) {
    for (size_t j = 0; j < columns_.size(); ++j) {
      for (size_t t = 0; t < width(); ++t) {
        const bool was_drawn = known[j][t].is_missing() && t + 1 < width();
        columns_[j].items[t].cell = was_drawn ? path.cells[(j * width()) + t + 1] : known[j][t];
      }
    }
    draw_.random = path.random;
    draw_.AtStep(plan_.lags, [&] { DrawStep(chains, transitions, path); });
    path.random = draw_.random;
    for (size_t j = 0; j < columns_.size(); ++j) {
      for (size_t t = 0; t < width(); ++t)
        path.cells[(j * width()) + t] = columns_[j].items[t].cell;
    }
  }
}

void ForecastPaths::DrawStep(const std::vector<StepStates>& chains,
                             const std::vector<std::vector<double>>& transitions, Path& path) {
  for (Chain& chain : path.chains) {
    const StepStates& states = chains[chain.index];
    std::span<const double> matrix = transitions[chain.index];
    // The transitions may depend on a column that another chain of this path has just drawn.
    std::vector<double> own;
    if (std::isnan(matrix[0])) {
      own = states.TransitionsInto(draw_);
      matrix = own;
    }
    const auto size = static_cast<size_t>(states.size());
    chain.state =
        DrawIndex(chain.state < 0 ? states.initial() : matrix.subspan(chain.state * size, size),
                  draw_.random);
    const Unit& state = states[chain.state];
    state.node->generative().Sample(state.copy, draw_);
  }
}

std::vector<DrawnCell> ForecastPaths::CellsOf(int column) const {
  std::vector<DrawnCell> cells;
  cells.reserve(paths_.size());
  for (const Path& path : paths_) {
    const DrawnCell cell = path.cells[((column + 1) * width()) - 1];
    if (!cell.is_missing()) cells.push_back(cell);
  }
  return cells;
}

}  // namespace emfold
