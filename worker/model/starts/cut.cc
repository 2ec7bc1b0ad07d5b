#include "worker/model/starts/cut.h"

#include <cmath>

namespace emfold {

RootCoordinates::RootCoordinates(const Model& model)
    : site_(SeedLayout(model, std::vector<int64_t>(model.nodes().size())).sites().back()),
      ones_(model.inputs().size(), 1),
      axes_(Coordinates::AxesOf(site_, UnitScales())) {}

double RootCoordinates::Offset(int axis, double cell, double centre) const {
  if (has_labels(axis)) return cell == centre ? 1 : 0;
  return std::isnan(cell) ? 0 : cell - centre;
}

bool RootCoordinates::IsAbove(const Cut& cut, std::span<const double> point) const {
  double height = 0;
  for (int j = 0; j < width(); ++j) height += cut.slopes[j] * Offset(j, point[j], cut.centres[j]);
  return height > cut.threshold;
}

}  // namespace emfold
