#include "worker/model/math/common_axes.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace emfold {
namespace {

// A smaller rotation changes nothing beyond rounding.
constexpr double kLeastAngle = 1e-15;

struct Rotation {
  explicit Rotation(double angle) : cos(std::cos(angle)), sin(std::sin(angle)) {}

  void Turn(double& a, double& b) const {
    const double turned = (cos * a) + (sin * b);
    b = (cos * b) - (sin * a);
    a = turned;
  }
  void TurnRows(int first, int second, SquareMatrix& matrix) const {
    double* a = matrix[first];
    double* b = matrix[second];
    for (int j = 0; j < matrix.size(); ++j) Turn(a[j], b[j]);
  }

  double cos;
  double sin;
};

}  // namespace

// The weights are irrational, so that the sum has a repeated eigenvalue only where all the matrices
// do. Equal weights would not tell the axes of diag(1, 2) and diag(2, 1).
SquareMatrix CommonEigenvectors(std::span<const SquareMatrix> matrices) {
  SquareMatrix sum(matrices[0].size());
  double place = 0;
  for (const SquareMatrix& matrix : matrices) {
    place = std::fmod(place + std::numbers::phi, 1);
    const double weight = std::exp(place) / matrix.Trace();
    for (size_t at = 0; at < sum.values().size(); ++at)
      sum.values()[at] += weight * matrix.values()[at];
  }
  return Decompose(sum).vectors;
}

void RotateRows(int first, int second, double angle, SquareMatrix& matrix) {
  Rotation(angle).TurnRows(first, second, matrix);
}

CommonAxes::CommonAxes(std::span<const SquareMatrix> matrices, SquareMatrix axes)
    : axes_(std::move(axes)) {
  for (const SquareMatrix& matrix : matrices)
    along_axes_.push_back(Restrict(matrix, axes_.values()));
}

std::vector<double> CommonAxes::Diagonal(int k) const {
  std::vector<double> diagonal(axes_.size());
  for (int j = 0; j < axes_.size(); ++j) diagonal[j] = along_axes_[k][j][j];
  return diagonal;
}

// At the angle t, the sum is a constant - along cos(2t) - across sin(2t).
double CommonAxes::Sweep(std::span<const std::vector<double>> costs) {
  double fall = 0;
  for (int i = 0; i < axes_.size(); ++i) {
    for (int j = 0; j < i; ++j) {
      double along = 0;
      double across = 0;
      for (size_t k = 0; const SquareMatrix& matrix : along_axes_) {
        const double gap = costs[k][j] - costs[k][i];
        along += gap * (matrix[i][i] - matrix[j][j]) / 2;
        across += gap * matrix[i][j];
        ++k;
      }
      const double angle = std::atan2(across, along) / 2;
      if (std::abs(angle) < kLeastAngle) continue;
      fall += across * std::tan(angle);
      Rotate(i, j, angle);
    }
  }
  return fall;
}

void CommonAxes::Rotate(int first, int second, double angle) {
  const Rotation rotation(angle);
  rotation.TurnRows(first, second, axes_);
  for (SquareMatrix& matrix : along_axes_) {
    rotation.TurnRows(first, second, matrix);
    for (const int row : {first, second}) rotation.Turn(matrix[row][first], matrix[row][second]);
    // Elsewhere the two columns mirror the two rows.
    for (int j = 0; j < matrix.size(); ++j) {
      matrix[j][first] = matrix[first][j];
      matrix[j][second] = matrix[second][j];
    }
  }
}

}  // namespace emfold
