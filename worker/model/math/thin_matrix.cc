#include "worker/model/math/thin_matrix.h"

#include <algorithm>
#include <cmath>

#include "worker/model/math/linear_algebra.h"

namespace emfold {
namespace {

// A column depends on others if they leave less than this share of its square.
constexpr double kDependentShare = 1e-13;

void AddScaled(double factor, const double* from, int count, double* to) {
  for (int k = 0; k < count; ++k) to[k] += factor * from[k];
}

}  // namespace

void ThinMatrix::Add(double factor, const ThinMatrix& other) {
  AddScaled(factor, other[0], rows_ * width_, values_.data());
}

ThinMatrix ScaleRows(std::span<const double> factors, ThinMatrix matrix) {
  for (int j = 0; j < matrix.rows(); ++j) {
    for (int k = 0; k < matrix.width(); ++k) matrix[j][k] *= factors[j];
  }
  return matrix;
}

ThinMatrix ScaleColumns(ThinMatrix matrix, std::span<const double> factors) {
  for (int j = 0; j < matrix.rows(); ++j) {
    for (int k = 0; k < matrix.width(); ++k) matrix[j][k] *= factors[k];
  }
  return matrix;
}

ThinMatrix Transposed(const ThinMatrix& matrix) {
  ThinMatrix transposed(matrix.width(), matrix.rows());
  for (int j = 0; j < matrix.rows(); ++j) {
    for (int k = 0; k < matrix.width(); ++k) transposed[k][j] = matrix[j][k];
  }
  return transposed;
}

ThinMatrix Product(const ThinMatrix& a, const ThinMatrix& b) {
  ThinMatrix product(a.rows(), b.width());
  for (int j = 0; j < a.rows(); ++j) {
    for (int k = 0; k < a.width(); ++k) AddScaled(a[j][k], b[k], b.width(), product[j]);
  }
  return product;
}

ThinMatrix CrossProduct(const ThinMatrix& a, const ThinMatrix& b) {
  ThinMatrix product(a.width(), b.width());
  for (int j = 0; j < a.rows(); ++j) {
    for (int k = 0; k < a.width(); ++k) AddScaled(a[j][k], b[j], b.width(), product[k]);
  }
  return product;
}

// Gram-Schmidt on the unit vectors, in the inner product that M defines.
ThinMatrix InverseRoot(const ThinMatrix& symmetric) {
  const int size = symmetric.width();
  ThinMatrix basis(size, size);
  for (int k = 0; k < size; ++k) {
    basis[k][k] = 1;
    double square = symmetric[k][k];
    for (int earlier = 0; earlier < k; ++earlier) {
      const double along = basis.Dot(earlier, symmetric[k]);
      AddScaled(-along, basis[earlier], k, basis[k]);
      square -= along * along;
    }
    const double scale = square > kDependentShare * symmetric[k][k] ? 1 / std::sqrt(square) : 0;
    for (int j = 0; j <= k; ++j) basis[k][j] *= scale;
  }
  return Transposed(basis);
}

PrincipalAxes FindPrincipalAxes(const ThinMatrix& matrix, const ThinMatrix& weighted) {
  const int width = matrix.width();
  const Eigensystem system = Decompose(SquareMatrix(width, CrossProduct(matrix, weighted)[0]));
  ThinMatrix sums(1, width);
  for (int j = 0; j < matrix.rows(); ++j) AddScaled(1, weighted[j], width, sums[0]);
  PrincipalAxes axes = {.squares = std::vector<double>(width), .rotation = {width, width}};
  for (int k = 0; k < width; ++k) {
    const double* axis = system.vectors[width - 1 - k];
    const double sign = sums.Dot(0, axis) < 0 ? -1 : 1;
    axes.squares[k] = std::max(system.values[width - 1 - k], 0.0);
    for (int j = 0; j < width; ++j) axes.rotation[j][k] = sign * axis[j];
  }
  return axes;
}

}  // namespace emfold
