#include "worker/model/starts/trimming.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "worker/base/pausable_task.h"

namespace emfold {
namespace {

// A group of more rows than this is dense wherever it lies.
constexpr int kNeighbours = 4;

// For each point, the squared distance to its k-th nearest neighbour, and its index. Missing cells
// count as their columns' means, or a row that had many would lie near every other.
std::vector<std::pair<double, int>> Sparseness(const std::vector<Coordinates::Axis>& axes,
                                               std::vector<RowSample::Row> rows) {
  const PointSet with_gaps(axes, rows);
  std::vector<double> values(rows.size() * axes.size());
  const Tile filled = {
      .data = values.data(), .lines = with_gaps.size(), .stride = with_gaps.width()};
  for (int i = 0; i < filled.lines; ++i) {
    with_gaps.MakeCentre(with_gaps[i], filled[i]);
    rows[i].coordinates = filled[i];
  }
  PointSet points(axes, std::move(rows));
  std::vector<std::pair<double, int>> sparseness;
  std::vector<double> nearest(kNeighbours + 1);
  for (int i = 0; i < points.size(); ++i) {
    PausableTask::PausePoint();
    // The point itself is among the nearest.
    const double* closeness = points.Closeness(filled.Lines(i, 1))[0];
    std::partial_sort_copy(closeness, closeness + points.size(), nearest.begin(), nearest.end(),
                           std::greater());
    sparseness.emplace_back(-nearest.back(), i);
  }
  return sparseness;
}

}  // namespace

std::vector<RowSample::Row> WithoutSparsest(const std::vector<Coordinates::Axis>& axes,
                                            const std::vector<RowSample::Row>& rows, double share) {
  if (std::ssize(rows) <= kNeighbours) return rows;
  std::vector<std::pair<double, int>> sparseness = Sparseness(axes, rows);
  std::ranges::sort(sparseness, std::greater());
  double allowance = 0;
  for (const RowSample::Row& row : rows) allowance += share * row.weight;
  std::vector<bool> is_removed(rows.size());
  for (const auto& [distance, index] : sparseness) {
    allowance -= rows[index].weight;
    if (allowance < 0 || distance <= 0) break;
    is_removed[index] = true;
  }
  std::vector<RowSample::Row> kept;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!is_removed[i]) kept.push_back(rows[i]);
  }
  return kept;
}

double ReachOf(ConstTile seeds, PointSet& points) {
  const ConstTile closeness = points.Closeness(seeds);
  double reach = 0;
  for (int i = 0; i < points.size(); ++i) {
    double distance = HUGE_VAL;
    for (int k = 0; k < seeds.lines; ++k) distance = std::min(distance, -closeness[k][i]);
    reach = std::max(reach, distance);
  }
  return reach;
}

}  // namespace emfold
