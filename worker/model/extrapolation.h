#ifndef EMFOLD_WORKER_MODEL_EXTRAPOLATION_H_
#define EMFOLD_WORKER_MODEL_EXTRAPOLATION_H_

#include <deque>
#include <span>
#include <vector>

#include "worker/model/linear_algebra.h"
#include "worker/model/model.h"

namespace emfold {

// Guesses where many EM steps would lead, from the last few. It is a damped Anderson acceleration.
//
// In free coordinates the step g(x) is nearly linear, and the differences between recent points
// give its slope H on the space that they span. Along an eigenvector of H, with eigenvalue h, EM
// has g / |h| to go. A leap with the horizon T goes g / (|h| + 1 / T), and then takes the step that
// H predicts there. The absolute value makes it leave a saddle, which Anderson's would approach.
class Extrapolation {
 public:
  // EM goes from one estimate to the other.
  void Note(const Model& model, std::span<const double> from, std::span<const double> to);

  // How many times the last step's gain a leap would gain. At least 1.
  double Worth(double horizon) const;
  // `to` must be the last that was noted.
  std::vector<double> Leap(const Model& model, std::span<const double> to, double horizon) const;

 private:
  // A point and the step from it, or the differences of two such pairs.
  struct Secant {
    std::vector<double> point;
    std::vector<double> step;

    void Add(double factor, const Secant& other);
  };

  // Their points are orthonormal under the metric.
  std::vector<Secant> Basis() const;
  double Product(std::span<const double> a, std::span<const double> b) const;

  // Newest first.
  std::deque<Secant> history_;
  std::vector<double> metric_;
  // Of H in that basis, and the last step's part along each eigenvector.
  Eigensystem slope_ = {.vectors = SquareMatrix(0)};
  std::vector<double> parts_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_EXTRAPOLATION_H_
