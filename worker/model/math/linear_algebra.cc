#include "worker/model/math/linear_algebra.h"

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

// Rounding leaves the two triangles of a product slightly apart.
SquareMatrix FromLowerTriangle(const Eigen::MatrixXd& matrix) {
  return FromEigen(matrix.selfadjointView<Eigen::Lower>());
}

Eigen::MatrixXd RowsOf(std::span<const double> values, int size) {
  return Eigen::Map<const RowMajor>(values.data(), std::ssize(values) / size, size);
}

// A M A'.
Eigen::MatrixXd Congruent(const Eigen::MatrixXd& a, const Eigen::MatrixXd& m) {
  const Eigen::MatrixXd left = a * m;
  return left * a.transpose();
}

}  // namespace

double SquareMatrix::Trace() const {
  double sum = 0;
  for (int j = 0; j < size_; ++j) sum += (*this)[j][j];
  return sum;
}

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

SquareMatrix Gram(const SquareMatrix& matrix) {
  const Eigen::MatrixXd a = ToEigen(matrix).transpose();
  return FromLowerTriangle(a * a.transpose());
}

SquareMatrix Restrict(const SquareMatrix& symmetric, std::span<const double> basis) {
  return FromLowerTriangle(Congruent(RowsOf(basis, symmetric.size()), ToEigen(symmetric)));
}

SquareMatrix Extend(const SquareMatrix& restricted, std::span<const double> basis, int size) {
  return FromLowerTriangle(Congruent(RowsOf(basis, size).transpose(), ToEigen(restricted)));
}

// With scatter = L L', the generalised eigenvalues are the inverses of those of inv(L) least
// inv(L)'. That needs no inverse of `least`, which may be singular.
std::optional<SquareMatrix> RaiseToDominate(const SquareMatrix& scatter,
                                            const SquareMatrix& least) {
  if (Cholesky(FromEigen(ToEigen(scatter) - ToEigen(least)))) return std::nullopt;
  const std::optional<SquareMatrix> factor = Cholesky(scatter);
  if (!factor) return std::nullopt;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Congruent(ToEigen(InverseOfLower(*factor)), ToEigen(least)));
  const Eigen::MatrixXd axes = ToEigen(*factor) * solver.eigenvectors();
  const Eigen::MatrixXd shortfalls =
      (solver.eigenvalues().array() - 1).max(0).matrix().asDiagonal();
  return FromLowerTriangle(ToEigen(scatter) + Congruent(axes, shortfalls));
}

Eigensystem Decompose(const SquareMatrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(ToEigen(symmetric));
  return {.values = {solver.eigenvalues().begin(), solver.eigenvalues().end()},
          .vectors = FromEigen(solver.eigenvectors().transpose())};
}

}  // namespace emfold
