#include "worker/model/imputing/slices.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "worker/data/cell_text.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/generative.h"

namespace emfold {
namespace {

constexpr int kDraws = 1 << 18;

std::vector<NormalSlice> SlicesOfLabels(const Unit& unit, const double* probabilities) {
  std::vector<NormalSlice> slices;
  for (int j = 0; j < unit.spec->categories_size(); ++j) {
    const double value = ParseNumber(unit.spec->categories(j));
    if (probabilities[j] <= 0) continue;
    // A word can only be the level of a factor, which does not read the mean.
    slices.push_back(
        {.probability = probabilities[j], .mean = std::isfinite(value) ? value : 0, .category = j});
  }
  return slices;
}

std::vector<double> SortedDraws(const Model& model, const Unit& unit, const Frame& frame) {
  const std::vector<Draw::Target> targets(model.inputs().size(),
                                          {.column = 0, .level = 0, .is_described = true});
  DrawnValue drawn;
  Draw draw(frame.parameters, frame.coefficients, KeyedRandom(0), /*length=*/0, targets,
            {&drawn, 1});
  std::vector<double> values(kDraws);
  for (double& value : values) {
    unit.node->generative().Sample(unit.copy, draw);
    value = drawn.cell.number;
  }
  std::ranges::sort(values);
  return values;
}

NormalSlice SliceOf(std::span<const double> sorted) {
  const auto size = static_cast<double>(sorted.size());
  NormalSlice slice = {.probability = size / kDraws, .mean = sorted.front()};
  if (sorted.front() == sorted.back()) return slice;
  slice.mean = std::accumulate(sorted.begin(), sorted.end(), 0.0) / size;
  for (const double value : sorted) slice.variance += std::pow(value - slice.mean, 2) / size;
  return slice;
}

}  // namespace

std::vector<NormalSlice> SliceDistribution(const Model& model, const Unit& unit, const Frame& frame,
                                           int count) {
  if (unit.family->reads_labels)
    return SlicesOfLabels(unit, unit.Values(ParameterRole::kProbabilities, frame.parameters));
  const std::vector<double> values = SortedDraws(model, unit, frame);
  std::vector<NormalSlice> slices;
  auto begin = values.begin();
  for (int cut = 1; cut <= count; ++cut) {
    // The slices are thinnest in the tails, and equal values stay together.
    const double share = (1 - std::cos(std::numbers::pi * cut / count)) / 2;
    const auto end = std::ranges::upper_bound(values, values[std::lround(share * (kDraws - 1))]);
    if (end > begin) slices.push_back(SliceOf({begin, end}));
    begin = end;
  }
  return slices;
}

// The trapezoid rule over t, the log of a Gamma(df / 2) precision of mean 1, whose density is
// proportional to exp(-df / 2 (e^t - 1 - t)).
std::vector<NormalSlice> SliceHiddenScale(double df, int count) {
  const double depth = std::min(count, 30);
  const auto log_density = [df](double t) { return -df / 2 * (std::expm1(t) - t); };
  const double low = Bisect([&](double t) { return log_density(t) < -depth; }, -100, 0);
  const double high = Bisect([&](double t) { return log_density(t) > -depth; }, 0, 100);
  std::vector<NormalSlice> slices(count);
  double total = 0;
  for (int k = 0; k < count; ++k) {
    const double t = std::lerp(low, high, (k + 0.5) / count);
    slices[k] = {.probability = std::exp(log_density(t)), .mean = std::exp(-t)};
    total += slices[k].probability;
  }
  for (NormalSlice& slice : slices) slice.probability /= total;
  return slices;
}

}  // namespace emfold
