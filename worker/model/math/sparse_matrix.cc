#include "worker/model/math/sparse_matrix.h"

#include <cmath>

#include "Eigen/SparseCholesky"
#include "Eigen/SparseCore"

namespace emfold {
namespace {

class ScaledFactors {
 public:
  ScaledFactors(std::span<const MatrixEntry> lower, int size, double shift)
      : scales_(Eigen::VectorXd::Zero(size)) {
    for (const MatrixEntry& entry : lower) {
      if (entry.row == entry.column) scales_[entry.row] += entry.value;
    }
    std::vector<Eigen::Triplet<double>> scaled;
    scaled.reserve(lower.size() + size);
    for (int j = 0; j < size; ++j) {
      scaled.emplace_back(j, j, scales_[j] == 0 ? 1.0 : shift);
      if (scales_[j] != 0) scales_[j] = 1 / std::sqrt(std::abs(scales_[j]));
    }
    for (const auto& [row, column, value] : lower)
      scaled.emplace_back(row, column, value * scales_[row] * scales_[column]);
    Eigen::SparseMatrix<double> matrix(size, size);
    matrix.setFromTriplets(scaled.begin(), scaled.end());
    factors_.compute(matrix);
  }

  const Eigen::VectorXd& scales() const { return scales_; }
  bool has_succeeded() const { return factors_.info() == Eigen::Success; }
  bool IsPositive() const { return has_succeeded() && (factors_.vectorD().array() > 0).all(); }
  Eigen::VectorXd Solve(const Eigen::VectorXd& b) const { return factors_.solve(b); }

 private:
  Eigen::VectorXd scales_;
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>, Eigen::Lower> factors_;
};

}  // namespace

std::optional<std::vector<double>> SolvePositiveDefinite(std::span<const MatrixEntry> lower,
                                                         std::span<const double> b, double shift) {
  const auto size = static_cast<int>(b.size());
  if (size == 0) return std::vector<double>();
  const ScaledFactors factors(lower, size, shift);
  if (!factors.IsPositive()) return std::nullopt;
  const Eigen::VectorXd scaled =
      factors.scales().cwiseProduct(Eigen::Map<const Eigen::VectorXd>(b.data(), size));
  const Eigen::VectorXd x = factors.scales().cwiseProduct(factors.Solve(scaled));
  if (!x.allFinite()) return std::nullopt;
  return std::vector<double>(x.begin(), x.end());
}

// Inverse iteration: each solve multiplies an eigenvector by 1 / (its eigenvalue + the shift).
std::vector<int> FindDependentUnknowns(std::span<const MatrixEntry> lower, int size) {
  constexpr double kShift = 1e-13;
  constexpr double kZeroEigenvalue = 1e-12;
  constexpr double kLeastLoading = 1e-4;
  constexpr int kIterations = 3;
  const ScaledFactors factors(lower, size, kShift);
  if (!factors.has_succeeded()) return {};
  // Any start will do that has no pattern in common with the data.
  Eigen::VectorXd vector(size);
  for (int j = 0; j < size; ++j) vector[j] = std::sin((j + 1.0) * (j + 1.0));
  double growth = 0;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    vector = factors.Solve(vector);
    growth = vector.cwiseAbs().maxCoeff();
    vector /= growth;
  }
  std::vector<int> dependent;
  for (int j = 0; j < size && growth * kZeroEigenvalue > 1; ++j) {
    if (std::abs(vector[j]) > kLeastLoading) dependent.push_back(j);
  }
  return dependent;
}

}  // namespace emfold
