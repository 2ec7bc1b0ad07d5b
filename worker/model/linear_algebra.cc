#include "worker/model/linear_algebra.h"

#include "Eigen/Cholesky"
#include "Eigen/Eigenvalues"

namespace emfold {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Eigen works on its own aligned copies, so that no rounding depends on an address.
Eigen::MatrixXd ToEigen(const SquareMatrix& matrix) {
  return Eigen::Map<const RowMajor>(matrix[0], matrix.size(), matrix.size());
}

SquareMatrix FromEigen(const RowMajor& matrix) {
  return {static_cast<int>(matrix.rows()), matrix.data()};
}

}  // namespace

void SquareMatrix::AddOuter(double factor, const double* v) {
  for (int i = 0; i < size_; ++i) {
    for (int j = 0; j < size_; ++j) (*this)[i][j] += factor * (v[i] * v[j]);
  }
}

std::optional<SquareMatrix> Cholesky(const SquareMatrix& symmetric) {
  const Eigen::LLT<Eigen::MatrixXd> factors(ToEigen(symmetric));
  if (factors.info() != Eigen::Success || !factors.matrixLLT().allFinite()) return std::nullopt;
  return FromEigen(factors.matrixL());
}

SquareMatrix InverseOfLower(const SquareMatrix& lower) {
  const Eigen::MatrixXd triangle = ToEigen(lower);
  const Eigen::MatrixXd inverse = triangle.triangularView<Eigen::Lower>().solve(
      Eigen::MatrixXd::Identity(lower.size(), lower.size()));
  return FromEigen(inverse);
}

Eigensystem Decompose(const SquareMatrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(ToEigen(symmetric));
  return {.values = {solver.eigenvalues().begin(), solver.eigenvalues().end()},
          .vectors = FromEigen(solver.eigenvectors().transpose())};
}

}  // namespace emfold
