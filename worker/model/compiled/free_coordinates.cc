#include "worker/model/compiled/free_coordinates.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "worker/base/pausable_task.h"
#include "worker/model/compiled/linear_blocks.h"
#include "worker/model/compiled/spread.h"

namespace emfold {
namespace {

// Real numbers have the units of the data, so only their unit's spread gives them a scale. `out`
// has equally many for each column.
void ScaleBySpread(const Unit& unit, std::span<const double> parameters, std::span<double> out) {
  const std::vector<double> variances = VariancesOf(unit, SpreadOf(unit, parameters));
  for (size_t j = 0; j < out.size() && !variances.empty(); ++j)
    out[j] = 1 / std::sqrt(variances[j * variances.size() / out.size()]);
}

// A linear predictor that is a log or a logit has no units. A slope moves it by its term's standard
// deviation.
void ScaleLinear(const Unit& unit, const LinearBlocks& linear, std::span<const double> parameters,
                 std::span<double> all) {
  const std::span<double> of_intercept = linear.intercept().In(all);
  std::ranges::fill(of_intercept, 1.0);
  if (unit.family->equations != nullptr) ScaleBySpread(unit, parameters, of_intercept);
  for (int64_t term = 0; term < linear.terms(); ++term) {
    const double deviation = std::sqrt(parameters[linear.VarianceAt(term)]);
    for (int64_t k = 0; k < linear.outputs(); ++k)
      all[linear.SlopeAt(term, k)] = deviation * of_intercept[k];
  }
}

}  // namespace

void FromFree(const ParameterBlock& block, std::span<const double> free, std::span<double> values) {
  PausableTask::PausePoint();
  block.info.manifold().FromFree(free, block.info.width(), values);
}

std::vector<double> ToFree(const Model& model, std::span<const double> parameters) {
  std::vector<double> free(parameters.size());
  for (const ParameterBlock& block : model.blocks()) {
    PausableTask::PausePoint();
    block.info.manifold().ToFree(block.In(parameters), block.info.width(),
                                 block.In(std::span(free)));
  }
  return free;
}

std::vector<double> Sensitivities(const Model& model, std::span<const double> parameters) {
  std::vector<double> all(parameters.size());
  for (const ParameterBlock& block : model.blocks()) {
    if (block.info.is_summary()) continue;
    const std::span<double> own = block.In(std::span(all));
    block.info.manifold().Sensitivities(block.In(parameters), block.info.width(), own);
    if (block.info.domain == Domain::kLoadings ||
        (block.info.domain == Domain::kReal && block.info.role == ParameterRole::kLocation))
      ScaleBySpread(model.units()[block.unit], parameters, own);
  }
  for (const Unit& unit : model.units()) {
    if (const std::optional<LinearBlocks> linear = LinearBlocks::Of(unit))
      ScaleLinear(unit, *linear, parameters, all);
  }
  return all;
}

Positions PositionsOf(const Model& model, std::span<const double> parameters) {
  Positions positions = {.coordinates = ToFree(model, parameters),
                         .scales = Sensitivities(model, parameters)};
  CentreIntercepts(model, parameters, positions.coordinates);
  for (const ParameterBlock& block : model.blocks()) {
    if (!block.info.holds_probabilities()) continue;
    for (int64_t i = block.offset; i < block.offset + block.size; ++i) {
      positions.coordinates[i] = std::sqrt(parameters[i]);
      positions.scales[i] = 2;
    }
  }
  return positions;
}

std::vector<double> Interpolate(const Model& model, std::span<const double> from,
                                std::span<const double> to, double share) {
  std::vector<double> free = ToFree(model, from);
  std::ranges::transform(free, ToFree(model, to), free.begin(),
                         [share](double a, double b) { return std::lerp(a, b, share); });
  std::vector<double> parameters(to.begin(), to.end());
  for (const ParameterBlock& block : model.blocks()) {
    // A block that did not move, such as a fixed one, keeps its exact values.
    if (!block.info.is_summary() && !std::ranges::equal(block.In(from), block.In(to)))
      FromFree(block, block.In(std::span(free)), block.In(std::span(parameters)));
  }
  return parameters;
}

}  // namespace emfold
