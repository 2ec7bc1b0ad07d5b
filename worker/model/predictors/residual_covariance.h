// ResidualCovariance is the variance or covariance of a normal regression, in any of mvn's forms.
// It adds to CovarianceLayout the floors of an estimate, which go by the scale of the residuals.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_RESIDUAL_COVARIANCE_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_RESIDUAL_COVARIANCE_H_

#include <span>
#include <string>
#include <vector>

#include "worker/model/family_parts/covariance_layout.h"
#include "worker/model/math/linear_algebra.h"
#include "worker/model/node/update_group.h"

namespace emfold {

class ResidualCovariance : public CovarianceLayout {
 public:
  // Its index among the parameters, after the intercept and the coefficients.
  static constexpr int kParameter = 2;

  using CovarianceLayout::CovarianceLayout;

  // Returns DataProfile::survey, from the covariance about one fit to all the rows. `residuals`
  // summarises each column's residuals, and calls them constant if the fit is exact.
  std::vector<double> Survey(const SquareMatrix& pooled, const DataProfile& residuals,
                             std::span<const std::string> names, bool is_regularised,
                             std::vector<std::string>& warnings) const;
  // Sets an estimate, with any ridge. Returns whether it reached the floor although the data vary.
  bool Set(Members sharing, SquareMatrix covariance) const;
  void Confine(const Member& member) const;

 private:
  // Recovers the argument of Survey, with the directions in which the residuals vary.
  DataProfile ResidualsOf(const DataProfile& data_profile) const;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_RESIDUAL_COVARIANCE_H_
