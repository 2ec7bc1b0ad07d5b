#include "server/fit/auto/spikes.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "worker/model/compiled/spread.h"
#include "worker/model/node/continuous.h"

namespace emfold {

double GainFromSpikes(const Model& model, std::span<const double> parameters,
                      std::span<const double> statistics, std::span<const AutoColumn> columns) {
  absl::flat_hash_map<absl::string_view, double> resolution_of;
  for (const AutoColumn& column : columns) resolution_of[column.name] = column.resolution;
  double gain = 0;
  for (const Unit& unit : model.units()) {
    const Continuous* continuous = unit.node->continuous();
    if (continuous == nullptr) continue;
    const std::vector<double> spreads = VariancesOf(unit, SpreadOf(unit, parameters));
    const double per_variance = continuous->SpreadPerVariance(unit.Parameters(parameters.data()));
    const int size = std::min(static_cast<int>(spreads.size()), unit.spec->columns_size());
    for (int j = 0; j < size; ++j) {
      const auto found = resolution_of.find(unit.spec->columns(j).name());
      if (found == resolution_of.end()) continue;
      gain += unit.Weight(statistics) * LogMassOnLattice(spreads[j] / per_variance, found->second);
    }
  }
  return gain;
}

}  // namespace emfold
