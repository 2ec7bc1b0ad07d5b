#include "worker/model/uncertainty/identification.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "worker/base/pausable_task.h"
#include "worker/base/random.h"
#include "worker/model/node/simplex.h"
#include "worker/model/uncertainty/information.h"

namespace emfold {
namespace {

constexpr double kNearEdge = 0.01;
// Enough for every outcome to occur, and little enough that the components stay apart.
constexpr double kArbitraryShare = 0.4;
// A coordinate whose squared scores add up to less, such as a rate of 0, has only rounding errors.
constexpr double kLeastSquares = 1e-6;
// The scores have relative errors of 1e-7, which lift an eigenvalue of 0 by about their square.
constexpr double kLeastEigenvalue = 1e-11;
// The share of a derivative's squared length that errors alone may put along flat directions.
constexpr double kShareOfErrors = 1e-6;

bool HasEstimatedProbabilities(const ParameterBlock& block) {
  return block.info.holds_probabilities() && !block.is_fixed && !block.info.is_summary();
}

// EM never reaches 0 or 1, so such a value is structural.
bool IsStructural(double probability) { return probability == 0 || probability == 1; }

// What brings each coordinate's squared score to 1, or 0 if it has none.
std::vector<double> ScalesOf(const MinimalCoordinates& coordinates,
                             const SquareMatrix& score_products) {
  const int size = coordinates.size();
  std::vector<double> scales(size);
  for (int j = 0; j < size; ++j) {
    if (score_products[j][j] * coordinates[j].scale * coordinates[j].scale > kLeastSquares)
      scales[j] = 1 / std::sqrt(score_products[j][j]);
  }
  return scales;
}

}  // namespace

bool HasProbabilityNearEdge(const Model& model, std::span<const double> parameters) {
  const auto is_near_edge = [](double p) {
    return !IsStructural(p) && std::min(p, 1 - p) < kNearEdge;
  };
  return std::ranges::any_of(model.blocks(), [&](const ParameterBlock& block) {
    return HasEstimatedProbabilities(block) &&
           std::ranges::any_of(block.In(parameters), is_near_edge);
  });
}

std::vector<double> MoveInside(const Model& model, std::vector<double> parameters) {
  KeyedRandom random(/*seed=*/0);
  for (const ParameterBlock& block : model.blocks()) {
    if (!HasEstimatedProbabilities(block)) continue;
    const bool is_simplex = block.info.domain == Domain::kSimplex;
    const double mean = is_simplex ? 1.0 / block.info.width() : 0.5;
    const std::span<double> values = block.In(std::span(parameters));
    for (double& value : values) {
      if (is_simplex ? value == 0 : IsStructural(value)) continue;
      value = std::lerp(value, mean * (0.5 + random.Uniform()), kArbitraryShare);
    }
    if (is_simplex) NormaliseRows(values, block.info.width());
  }
  return parameters;
}

std::vector<int64_t> FindUnidentified(const MinimalCoordinates& coordinates,
                                      const SquareMatrix& score_products) {
  const int size = coordinates.size();
  const std::vector<double> scales = ScalesOf(coordinates, score_products);
  SquareMatrix scaled(size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j)
      scaled[i][j] = i == j ? 1 : scales[i] * scales[j] * score_products[i][j];
  }
  std::vector<int64_t> unidentified;
  // A score that is not finite proves nothing.
  if (!std::ranges::all_of(scaled.values(), [](double x) { return std::isfinite(x); }))
    return unidentified;
  const Eigensystem eigensystem = Decompose(scaled);
  const int64_t flat =
      std::ranges::lower_bound(eigensystem.values, kLeastEigenvalue) - eigensystem.values.begin();
  if (flat == 0) return unidentified;

  const std::vector<double> point = coordinates.Origin();
  const std::vector<double> parameters = coordinates.ParametersAt(point);
  for (const MinimalCoordinates::FreeBlock& each : coordinates.blocks()) {
    for (int64_t entry = 0; entry < each.block->size; ++entry) {
      PausableTask::PausePoint();
      std::vector<double> unit(parameters.size());
      unit[each.block->offset + entry] = 1;
      std::vector<double> derivative = coordinates.GradientAt(point, parameters, unit);
      for (int j = 0; j < size; ++j) derivative[j] *= scales[j];
      double along = 0;
      for (int64_t k = 0; k < flat; ++k)
        along += std::pow(Dot({eigensystem.vectors[k], derivative.size()}, derivative), 2);
      if (along <= kShareOfErrors * Dot(derivative, derivative)) continue;
      unidentified.push_back(each.block->offset + entry);
      for (const ParameterBlock* tied : each.tied) unidentified.push_back(tied->offset + entry);
    }
  }
  return unidentified;
}

}  // namespace emfold
