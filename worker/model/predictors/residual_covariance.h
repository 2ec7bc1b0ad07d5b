// ResidualCovariance is the variance or covariance of a normal regression, in any of mvn's forms.
// It converts between the parameter and a matrix, and keeps an estimate above its floor.
// NormalRegression and LeastSquares work with the matrix alone, and so have no case for a form.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_RESIDUAL_COVARIANCE_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_RESIDUAL_COVARIANCE_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "worker/model/math/linear_algebra.h"
#include "worker/model/node/parameter.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// Every pointer that it takes is to the start of a copy's parameters.
class ResidualCovariance {
 public:
  // Its index among the parameters, after the intercept and the coefficients.
  static constexpr int kParameter = 2;

  // The shape of `parameter` gives the form.
  ResidualCovariance(const ParameterInfo& parameter, int columns, int64_t position);

  // The offset of the next parameter.
  int64_t end() const { return position_ + values_; }
  bool is_full() const { return is_full_; }

  SquareMatrix Read(const double* parameters) const;
  SquareMatrix Precision(const double* parameters) const;
  // Writes the estimate of this form, given the estimate of a full covariance.
  void Write(const SquareMatrix& covariance, double* parameters) const;
  // Sets each of the parameter's values to the sum of the entries that it stands for.
  void WriteSums(const SquareMatrix& matrix, double* parameters) const;

  // Returns DataProfile::survey, from the covariance about one fit to all the rows. `residuals`
  // summarises each column's residuals, and calls them constant if the fit is exact.
  std::vector<double> Survey(const SquareMatrix& pooled, const DataProfile& residuals,
                             std::span<const std::string> names, bool is_regularised,
                             std::vector<std::string>& warnings) const;
  // Sets an estimate, with any ridge. Returns whether it reached the floor although the data vary.
  bool Set(Members sharing, SquareMatrix covariance) const;
  void Confine(const Member& member) const;

  // As in Continuous.
  std::vector<double> Spread(const double* parameters) const;
  bool RaiseSpread(std::span<const double> least, double* parameters) const;

 private:
  // The position of a column's variance.
  int64_t VarianceAt(int column) const;
  // Recovers the argument of Survey, with the directions in which the residuals vary.
  DataProfile ResidualsOf(const DataProfile& data_profile) const;

  int columns_;
  int64_t position_;
  int64_t values_;
  bool is_full_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_RESIDUAL_COVARIANCE_H_
