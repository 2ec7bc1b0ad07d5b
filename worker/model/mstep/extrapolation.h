// Speeds EM up by predicting, from its last few steps, where many more would lead. Each EmRun has
// one, and discards a prediction that lowers the objective. It is a damped form of Anderson
// acceleration (Anderson, 1965).
//
// In free coordinates, the EM step g(x) is nearly linear in x. The differences between recent
// points give its Jacobian H on the space that they span. Along an eigenvector of H with the
// eigenvalue h, EM still has the distance g / |h| to go. A leap with the horizon T goes
//
//   g / (|h| + 1 / T),
//
// which is never more than T plain steps, and then takes the step that H predicts there. The
// absolute value makes it move away from a saddle point, which Anderson's method would approach.
#ifndef EMFOLD_WORKER_MODEL_MSTEP_EXTRAPOLATION_H_
#define EMFOLD_WORKER_MODEL_MSTEP_EXTRAPOLATION_H_

#include <array>
#include <span>
#include <vector>

#include "worker/model/compiled/model.h"

namespace emfold {

class Extrapolation {
 public:
  // How many points before the last it uses. Older ones make the prediction worse.
  static constexpr int kEarlierPoints = 3;
  // A direction, as a linear combination of the differences of the earlier points from the last.
  using Direction = std::array<double, kEarlierPoints>;

  // Records one EM step.
  void Note(const Model& model, std::span<const double> from, std::span<const double> to);

  // The predicted gain of a leap, as a multiple of the last step's gain. It is at least 1.
  double Worth(double horizon) const;
  // Returns the extrapolated parameters. `to` must be the one that Note was last given.
  std::vector<double> Leap(const Model& model, std::span<const double> to, double horizon) const;

  // How many steps it holds. Each takes two copies of the parameters.
  int steps() const { return static_cast<int>(history_.size()); }

  void Serialise(auto& archive) { archive(history_, axes_); }

 private:
  // In free coordinates.
  struct Step {
    std::vector<double> from;
    std::vector<double> to;

    void Serialise(auto& archive) { archive(from, to); }
  };

  // An eigenvector of H, its eigenvalue, and the projection of the last step onto it.
  struct Axis {
    Direction direction;
    double slope;
    double projection;

    double LeapLength(double horizon) const;
    void Serialise(auto& archive) { archive(direction, slope, projection); }
  };

  // The inner products of the points' differences: with each other, with the differences of the
  // steps, and with the last step.
  struct InnerProducts {
    std::array<Direction, kEarlierPoints> points;
    std::array<Direction, kEarlierPoints> steps;
    Direction last_step;
  };

  static InnerProducts ComputeInnerProducts(std::span<const Step> history,
                                            std::span<const double> metric);
  void FindAxes(const InnerProducts& products);

  // Newest first.
  std::vector<Step> history_;
  std::vector<Axis> axes_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MSTEP_EXTRAPOLATION_H_
