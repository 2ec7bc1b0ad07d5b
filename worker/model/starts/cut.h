// A Cut is a plane that divides the rows of one component between two, for a start that has one
// component more than its neighbour. ComponentSurvey finds cuts, and NeighbourAssigner applies
// them.
#ifndef EMFOLD_WORKER_MODEL_STARTS_CUT_H_
#define EMFOLD_WORKER_MODEL_STARTS_CUT_H_

#include <span>
#include <vector>

#include "worker/model/compiled/model.h"
#include "worker/model/starts/coordinates.h"

namespace emfold {

// A row is above the cut if the sum over the axes j of slopes_j Offset(j, x_j, centres_j) exceeds
// the threshold.
struct Cut {
  int component = 0;
  std::vector<double> centres;
  std::vector<double> slopes;
  double threshold = 0;
};

// The coordinates of the rows, or the steps, that a model's root shares among its components.
class RootCoordinates {
 public:
  explicit RootCoordinates(const Model& model);

  int width() const { return static_cast<int>(axes_.size()); }
  bool has_labels(int axis) const { return axes_[axis].has_labels; }
  // `block` has the model's own inputs.
  Coordinates Of(const Block& block) const { return {site_, block, UnitScales()}; }

  // A number's distance from the centre, or 0 if it is missing. A label gives 1 if it is the
  // centre, and otherwise 0.
  double Offset(int axis, double cell, double centre) const;
  bool IsAbove(const Cut& cut, std::span<const double> point) const;

 private:
  // Only distances between points would read the scales.
  Coordinates::Scales UnitScales() const { return {.means = ones_, .variances = ones_}; }

  SeedLayout::Site site_;
  std::vector<double> ones_;
  std::vector<Coordinates::Axis> axes_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_STARTS_CUT_H_
