// Matrices with a few columns and any number of rows, such as a factor analyser's loadings. No
// function here costs more than rows times columns squared. A prime (') is a transpose.
#ifndef EMFOLD_WORKER_MODEL_MATH_THIN_MATRIX_H_
#define EMFOLD_WORKER_MODEL_MATH_THIN_MATRIX_H_

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace emfold {

// Row-major.
class ThinMatrix {
 public:
  ThinMatrix(int rows, int width)
      : rows_(rows), width_(width), values_(static_cast<size_t>(rows) * width) {}
  ThinMatrix(int rows, int width, const double* values)
      : rows_(rows), width_(width), values_(values, values + (static_cast<size_t>(rows) * width)) {}

  int rows() const { return rows_; }
  int width() const { return width_; }
  double* operator[](int64_t row) { return values_.data() + (row * width_); }
  const double* operator[](int64_t row) const { return values_.data() + (row * width_); }
  std::span<double> values() { return values_; }
  std::span<const double> values() const { return values_; }

  // The product of a row with as many other values.
  double Dot(int row, const double* other) const {
    return std::inner_product(other, other + width_, (*this)[row], 0.0);
  }
  double SquaredNorm(int row) const { return Dot(row, (*this)[row]); }

  // this += factor * other.
  void Add(double factor, const ThinMatrix& other);

 private:
  int rows_;
  int width_;
  std::vector<double> values_;
};

ThinMatrix Transposed(const ThinMatrix& matrix);

// These multiply by a diagonal matrix, on the left and on the right.
ThinMatrix ScaleRows(std::span<const double> factors, ThinMatrix matrix);
ThinMatrix ScaleColumns(ThinMatrix matrix, std::span<const double> factors);

// A B.
ThinMatrix Product(const ThinMatrix& a, const ThinMatrix& b);

// A' B.
ThinMatrix CrossProduct(const ThinMatrix& a, const ThinMatrix& b);

// An upper-triangular W with W' M W = I, for a symmetric positive semidefinite M; W W' is then its
// inverse. Where a column of M depends on the earlier ones, that of W is zero.
ThinMatrix InverseRoot(const ThinMatrix& symmetric);

// The rotation V that makes the columns of A V orthogonal in some inner product.
struct PrincipalAxes {
  // Their squared lengths, the greatest first.
  std::vector<double> squares;
  ThinMatrix rotation;
};

// `weighted` is A with each row times its weight in the inner product. The signs make each column
// of `weighted` V add up to 0 or more.
PrincipalAxes FindPrincipalAxes(const ThinMatrix& matrix, const ThinMatrix& weighted);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MATH_THIN_MATRIX_H_
