// Dense linear algebra on small square matrices, for covariances and least squares. Families call
// it when they prepare coefficients and in the M-step. It wraps Eigen, which is slow to compile and
// so stays out of the header. In the formulas, a prime (') is a transpose.
#ifndef EMFOLD_WORKER_MODEL_MATH_LINEAR_ALGEBRA_H_
#define EMFOLD_WORKER_MODEL_MATH_LINEAR_ALGEBRA_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace emfold {

// Row-major.
class SquareMatrix {
 public:
  explicit SquareMatrix(int size) : size_(size), values_(static_cast<size_t>(size) * size) {}
  SquareMatrix(int size, const double* values)
      : size_(size), values_(values, values + (static_cast<size_t>(size) * size)) {}

  int size() const { return size_; }
  double* operator[](int64_t row) { return values_.data() + (row * size_); }
  const double* operator[](int64_t row) const { return values_.data() + (row * size_); }
  std::vector<double>& values() { return values_; }
  const std::vector<double>& values() const { return values_; }

  double Trace() const;
  // this += factor * v v'.
  void AddOuter(double factor, const double* v);

 private:
  int size_;
  std::vector<double> values_;
};

// The lower-triangular L with L L' = symmetric, or nothing if that is not positive definite.
std::optional<SquareMatrix> Cholesky(const SquareMatrix& symmetric);

SquareMatrix InverseOfLower(const SquareMatrix& lower);

// A' A.
SquareMatrix Gram(const SquareMatrix& matrix);

// The rows of Q are orthonormal vectors, stored one after another in `basis`. Restrict gives Q M
// Q', the symmetric matrix M in that basis. Extend gives Q' M Q, which is `size` by `size` again.
SquareMatrix Restrict(const SquareMatrix& symmetric, std::span<const double> basis);
SquareMatrix Extend(const SquareMatrix& restricted, std::span<const double> basis, int size);

// Returns the maximum-likelihood covariance for `scatter` among those that are at least `least` in
// every direction: each generalised eigenvalue of the pair that is under 1 is raised to 1. Returns
// nothing if `scatter` already exceeds `least`, or is not positive definite.
std::optional<SquareMatrix> RaiseToDominate(const SquareMatrix& scatter, const SquareMatrix& least);

struct Eigensystem {
  // Smallest first.
  std::vector<double> values;
  // Row k is the unit eigenvector of values[k].
  SquareMatrix vectors;
};

Eigensystem Decompose(const SquareMatrix& symmetric);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MATH_LINEAR_ALGEBRA_H_
