// Coordinates for the covariances of a FormGroup near their estimate, with exactly one for each
// free parameter. They are all 0 at the estimate. MinimalCoordinates uses them in place of each
// covariance's own, which could not keep the form. A covariance is written as
//
//   sum over j of variance_j exp(h_j) f_j f_j'.
//
// The volume's coordinate adds to every h_j. Each of the shape's adds to one h_j, and takes as much
// from the last. Each of the orientation's moves one pair of the axes f_j. An Equal part has its
// coordinates once, and a Variable part once for each covariance.
//
// The axes are eigenvectors, and a pair moves by a rotation. But where the shape and the
// orientation have the same letter, they need not be told apart. The axes are then the columns of
// the Cholesky factor and move by shears, which stays regular where eigenvalues coincide.
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_FORM_CHART_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_FORM_CHART_H_

#include <span>
#include <vector>

#include "worker/model/compiled/model.h"
#include "worker/model/math/linear_algebra.h"

namespace emfold {

// Its arrays of parameters and gradients are those of the whole model, and a point has only the
// chart's own coordinates.
class FormChart {
 public:
  // The group must outlive this.
  FormChart(const FormGroup& group, std::span<const double> estimate);

  // For each coordinate, a change that moves a distribution by about a standard deviation.
  const std::vector<double>& scales() const { return scales_; }

  // Sets the covariances to those at the point.
  void Write(std::span<const double> point, std::span<double> parameters) const;
  // The chain rule: from a derivative by the parameters at the point, that by the coordinates.
  std::vector<double> GradientAt(std::span<const double> point,
                                 std::span<const double> gradient) const;

 private:
  struct Ellipse {
    std::vector<double> variances;
    // As rows. A diagonal form has none.
    SquareMatrix axes{0};
  };

  // The positions of a covariance's first coordinate for each part.
  struct Parts {
    int volume;
    int shape;
    int orientation;
  };

  bool rotates() const { return group_->form.shape != group_->form.orientation; }
  void FindEllipses(std::span<const double> estimate);
  void AddCoordinates(const Ellipse& ellipse);
  Ellipse EllipseAt(size_t k, std::span<const double> point) const;
  // Adds to `by_point` the part of the derivative that passes through the axes, and returns the
  // derivative by each variance.
  std::vector<double> ChainThroughAxes(size_t k, std::span<const double> point, Ellipse ellipse,
                                       const SquareMatrix& by_matrix,
                                       std::span<double> by_point) const;

  const FormGroup* group_;
  // These two have an entry for each covariance.
  std::vector<Ellipse> ellipses_;
  std::vector<Parts> parts_;
  std::vector<double> scales_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_FORM_CHART_H_
