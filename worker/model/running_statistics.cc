#include "worker/model/running_statistics.h"

#include <algorithm>

#include "proto/support/status.h"

namespace emfold {

std::vector<double> Recentred(const Model& model, std::span<const double> statistics,
                              std::span<const double> from, std::span<const double> to) {
  std::vector<double> moved(statistics.begin(), statistics.end());
  std::vector<double> parameters(to.begin(), to.end());
  for (const Unit& unit : model.units()) {
    unit.node->Recentre({.statistics = unit.Statistics(statistics.data()),
                         .centre = unit.Parameters(from.data()),
                         .parameters = unit.Parameters(parameters.data())},
                        unit.Statistics(moved.data()));
  }
  return moved;
}

std::vector<std::vector<double>> StatisticsByNode(const Model& model,
                                                  std::span<const double> statistics) {
  std::vector<std::vector<double>> nodes;
  for (const Unit* unit : model.UnitsParentsFirst()) {
    const double* own = unit->Statistics(statistics.data());
    nodes.emplace_back(own, own + unit->node->place().statistics.size);
  }
  return nodes;
}

absl::StatusOr<std::vector<double>> FlatStatistics(const Model& model, const Model& saved,
                                                   const std::vector<std::vector<double>>& nodes) {
  const auto fits = [](const std::vector<double>& sums, const Unit* unit) {
    return std::ssize(sums) == unit->node->place().statistics.size && sums[0] >= 0;
  };
  if (!std::ranges::equal(nodes, saved.UnitsParentsFirst(), fits)) {
    return BadInput(
        "the model's running statistics are those of another model; if you have edited its file, "
        "delete the key \"running\"");
  }
  std::vector<double> statistics(model.sizes().statistics);
  for (auto sums = nodes.begin(); const Unit* unit : model.UnitsParentsFirst())
    unit->node->Widen(*sums++, unit->Statistics(statistics.data()));
  return statistics;
}

}  // namespace emfold
