// CovarianceLayout converts between a covariance matrix and the parameter that holds it, which by
// its form is one variance, a variance for each column, or the matrix. EllipticalNode and the
// normal regressions work with the matrix alone, and so have no case for a form.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_COVARIANCE_LAYOUT_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_COVARIANCE_LAYOUT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/math/linear_algebra.h"
#include "worker/model/node/parameter.h"

namespace emfold {

// Every pointer that it takes is to the start of a copy's parameters.
class CovarianceLayout {
 public:
  // The shape of `parameter` gives the form, and `position` is its offset.
  CovarianceLayout(const ParameterInfo& parameter, int columns, int64_t position);

  int columns() const { return columns_; }
  // The offsets of the parameter, and of the next one.
  int64_t position() const { return position_; }
  int64_t end() const { return position_ + values_; }
  bool is_full() const { return is_full_; }
  bool is_spherical() const { return !is_full_ && values_ == 1; }

  SquareMatrix Read(const double* parameters) const;
  SquareMatrix Precision(const double* parameters) const;
  // Writes the estimate of this form, given the estimate of a full covariance.
  void Write(const SquareMatrix& covariance, double* parameters) const;
  // Sets each of the parameter's values to the sum of the entries that it stands for.
  void WriteSums(const SquareMatrix& matrix, double* parameters) const;
  // What Read would return after Write.
  SquareMatrix Reduced(SquareMatrix covariance) const;

  // As in Continuous.
  std::vector<double> Spread(const double* parameters) const;
  bool RaiseSpread(std::span<const double> least, double* parameters) const;

 private:
  // The position of a column's variance.
  int64_t VarianceAt(int column) const;

  int columns_;
  int64_t position_;
  int64_t values_;
  bool is_full_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_COVARIANCE_LAYOUT_H_
