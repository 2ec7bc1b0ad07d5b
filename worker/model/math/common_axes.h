// Finds one set of orthogonal axes for several symmetric matrices, by plane rotations (Flury and
// Gautschi, "An algorithm for simultaneous orthogonal transformation of several positive definite
// symmetric matrices to nearly diagonal form", 1986). The covariance forms whose components share
// their orientation but not their shape need it.
#ifndef EMFOLD_WORKER_MODEL_MATH_COMMON_AXES_H_
#define EMFOLD_WORKER_MODEL_MATH_COMMON_AXES_H_

#include <span>
#include <vector>

#include "worker/model/math/linear_algebra.h"

namespace emfold {

// Returns the eigenvectors that these positive definite matrices have in common, as rows. If they
// have none, it returns those of a weighted mean.
SquareMatrix CommonEigenvectors(std::span<const SquareMatrix> matrices);

// Turns two rows in their plane: (a, b) becomes (cos a + sin b, cos b - sin a).
void RotateRows(int first, int second, double angle, SquareMatrix& matrix);

// The matrices M_k as seen along axes d_j, which can be turned.
class CommonAxes {
 public:
  CommonAxes(std::span<const SquareMatrix> matrices, SquareMatrix axes);

  // Row j is d_j.
  const SquareMatrix& axes() const { return axes_; }
  // d_j' M_k d_j for each j.
  std::vector<double> Diagonal(int k) const;

  // Turns each pair of axes by the angle that minimises the sum of costs[k][j] d_j' M_k d_j.
  // Returns how far that sum fell.
  double Sweep(std::span<const std::vector<double>> costs);

 private:
  void Rotate(int first, int second, double angle);

  SquareMatrix axes_;
  std::vector<SquareMatrix> along_axes_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MATH_COMMON_AXES_H_
