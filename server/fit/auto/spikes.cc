#include "server/fit/auto/spikes.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "server/fit/auto/lattice_mass.h"
#include "worker/model/compiled/spread.h"
#include "worker/model/node/continuous.h"
#include "worker/model/node/noise.h"

namespace emfold {
namespace {

// In squared steps. The rounding floor is just under it.
constexpr double kVarianceOfSpike = 0.16;

// For each column of a continuous unit.
std::vector<double> VariancesOfCells(const Unit& unit, std::span<const double> parameters) {
  std::vector<double> variances = VariancesOf(unit, SpreadOf(unit, parameters));
  const double per_variance =
      unit.node->continuous()->SpreadPerVariance(unit.Parameters(parameters.data()));
  for (double& variance : variances) variance /= per_variance;
  variances.resize(std::min<size_t>(variances.size(), unit.spec->columns_size()));
  return variances;
}

double LogMassOf(const Unit& unit, std::span<const double> parameters, double variance,
                 double resolution) {
  const double if_normal = LogMassOnLattice(variance, resolution);
  for (const auto base : {ColumnFamily::kLognormal, ColumnFamily::kGamma, ColumnFamily::kBeta}) {
    if (unit.spec->family() != ColumnFamily{.base = base}.Name()) continue;
    return std::max(if_normal, LogMassNearZero(base, unit.blocks[0].In(parameters)[0],
                                               unit.blocks[1].In(parameters)[0], resolution));
  }
  return if_normal;
}

}  // namespace

Spikes FindSpikes(const Model& model, std::span<const double> parameters,
                  std::span<const double> statistics, std::span<const AutoColumn> columns) {
  struct Seen {
    const AutoColumn* column;
    int densities = 0;
    int spikes = 0;
  };
  absl::flat_hash_map<absl::string_view, Seen> by_name;
  for (const AutoColumn& column : columns) by_name[column.name] = {.column = &column};
  double gain = 0;
  for (const Unit& unit : model.units()) {
    if (unit.spec->family() == kNoiseNumber) {
      // A range of n steps holds n + 1 values.
      const auto found = by_name.find(unit.spec->columns(0).name());
      if (found == by_name.end()) continue;
      const AutoColumn& column = *found->second.column;
      gain += unit.Weight(statistics) * std::log1p(column.resolution / column.range);
    } else if (unit.node->continuous() != nullptr) {
      for (int j = 0; const double variance : VariancesOfCells(unit, parameters)) {
        const auto found = by_name.find(unit.spec->columns(j++).name());
        if (found == by_name.end()) continue;
        const double step = found->second.column->resolution;
        gain += unit.Weight(statistics) * LogMassOf(unit, parameters, variance, step);
        ++found->second.densities;
        found->second.spikes += variance < kVarianceOfSpike * step * step ? 1 : 0;
      }
    }
  }
  const auto is_restated = [](const auto& entry) {
    return entry.second.densities > 1 && 2 * entry.second.spikes > entry.second.densities;
  };
  return {.gain = gain, .restate_column = std::ranges::any_of(by_name, is_restated)};
}

}  // namespace emfold
