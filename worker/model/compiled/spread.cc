#include "worker/model/compiled/spread.h"

#include <algorithm>

#include "worker/model/math/linear_algebra.h"
#include "worker/model/node/continuous.h"

namespace emfold {

std::vector<double> SpreadOf(const Unit& unit, std::span<const double> parameters) {
  const Continuous* continuous = unit.node->continuous();
  if (continuous == nullptr) return {};
  return continuous->Spread(unit.Parameters(parameters.data()));
}

bool HasCorrelations(const Unit& unit) {
  const ParameterBlock* spread = unit.Find(ParameterRole::kSpread);
  return spread != nullptr && spread->info.domain == Domain::kCovariance &&
         spread->info.width() > 1;
}

std::vector<double> VariancesOf(const Unit& unit, std::span<const double> spread) {
  const size_t stride = HasCorrelations(unit) ? unit.spec->columns_size() + 1 : 1;
  std::vector<double> variances;
  for (size_t at = 0; at < spread.size(); at += stride) variances.push_back(spread[at]);
  return variances;
}

std::vector<double> SpreadOfVariances(const Unit& unit, std::span<const double> variances) {
  const size_t size = variances.size();
  if (!HasCorrelations(unit)) return {variances.begin(), variances.end()};
  std::vector<double> spread(size * size);
  for (size_t j = 0; j < size; ++j) spread[j * (size + 1)] = variances[j];
  return spread;
}

bool IsNarrowerSomewhere(const Unit& unit, std::span<const double> spread, double factor,
                         std::span<const double> other) {
  std::vector<double> margin(spread.size());
  for (size_t i = 0; i < margin.size(); ++i) margin[i] = spread[i] - (factor * other[i]);
  return HasCorrelations(unit) ? !Cholesky(SquareMatrix(unit.spec->columns_size(), margin.data()))
                               : std::ranges::min(margin) < 0;
}

ParameterSet SpreadParameters(const Unit& unit) {
  // An exponential with predictors has only its intercept to widen by.
  const ParameterRole role = unit.Find(ParameterRole::kSpread) != nullptr
                                 ? ParameterRole::kSpread
                                 : ParameterRole::kLocation;
  ParameterSet parameters;
  for (int index = 0; const ParameterBlock& block : unit.blocks) {
    if (block.info.role == role) parameters.Add(index);
    ++index;
  }
  return parameters;
}

}  // namespace emfold
