// Sparse symmetric matrices, for the normal equations of predictors with many levels. It wraps
// Eigen's sparse LDL' factorisation, which stays out of the header.
//
// Both functions first scale the matrix to a unit diagonal, so the units of the unknowns do not
// matter. They leave out any unknown whose diagonal entry is 0.
#ifndef EMFOLD_WORKER_MODEL_MATH_SPARSE_MATRIX_H_
#define EMFOLD_WORKER_MODEL_MATH_SPARSE_MATRIX_H_

#include <optional>
#include <span>
#include <vector>

namespace emfold {

// An entry of the lower triangle. Entries in the same place add up.
struct MatrixEntry {
  int row;
  int column;
  double value;
};

// Solves A x = b, with `shift` added to the unit diagonal. Returns nothing if that matrix is not
// positive definite.
std::optional<std::vector<double>> SolvePositiveDefinite(std::span<const MatrixEntry> lower,
                                                         std::span<const double> b, double shift);

// The unknowns that take part in an eigenvector whose eigenvalue is 0, up to rounding.
std::vector<int> FindDependentUnknowns(std::span<const MatrixEntry> lower, int size);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MATH_SPARSE_MATRIX_H_
