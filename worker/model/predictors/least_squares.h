// LeastSquares is the M-step of NormalRegression: weighted least squares, for any mix of tied,
// fixed and free parameters.
//
// The statistics are CrossProducts whose extra lines are the residuals r under Member::centre, so
// nothing cancels for a close fit. With P the residuals' precision, the change d in the
// coefficients solves the normal equations
//
//   X'WX d P = X'Wr P,   summed over the members that share d.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_LEAST_SQUARES_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_LEAST_SQUARES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "worker/model/math/linear_algebra.h"
#include "worker/model/node/update_group.h"
#include "worker/model/predictors/cross_products.h"
#include "worker/model/predictors/design.h"
#include "worker/model/predictors/group_system.h"
#include "worker/model/predictors/predictor_summary.h"
#include "worker/model/predictors/residual_covariance.h"

namespace emfold {

class LeastSquares {
 public:
  LeastSquares(const Design& design, int columns, const ParameterInfo& covariance);

  const LinearLayout& layout() const { return layout_; }
  const CrossProducts& products() const { return products_; }
  const ResidualCovariance& covariance() const { return covariance_; }
  PredictorSummary summary() const {
    return {design_,
            {.parameter = ResidualCovariance::kParameter + 1, .means_at = layout_.means_at}};
  }
  // The residuals' second moments among the statistics. Only the lower triangle counts.
  Tile ResidualMoments(double* statistics) const;

  // Sets the intercepts and the coefficients.
  void UpdateLines(const UpdateGroup& group) const;
  // The residuals' mean square under the new coefficients, with any prior. Nothing if the weight is
  // 0.
  std::optional<SquareMatrix> EstimateCovariance(Members sharing) const;
  // Sets the means and variances of the predictors.
  void UpdateSummaries(const UpdateGroup& group) const;

  // These do the work of the Estimable methods of the same names.
  void Recentre(const Member& member, double* moved) const;
  void ExpectStatistics(const double* parameters, double* statistics) const;
  void Gradient(const double* statistics, const double* parameters, double* gradient) const;
  double Penalty(const double* parameters, const Prior& prior) const;

 private:
  // The columns from `first` up to `end`.
  struct Columns {
    int first;
    int end;
  };

  int size() const { return layout_.outputs; }
  // The index in the CrossProducts of a slot, and of a column's residual.
  int IndexOf(int slot) const { return slot > design_.number_count() ? slot + size() : slot; }
  int ResidualOf(int column) const { return 1 + design_.number_count() + column; }
  std::vector<double> CentreOf(const double* parameters) const {
    return design_.CentreOf(parameters + layout_.means_at);
  }

  // A member's statistics with the residuals under its current parameters, and the numbers taken
  // about `centre`.
  std::vector<double> Moved(const Member& member, std::span<const double> centre) const;
  SquareMatrix ResidualSquares(const double* statistics) const;
  // The sum of squares that the priors add.
  SquareMatrix PriorSquares(const double* parameters, const Prior& prior) const;
  void AddEquations(size_t k, const Member& member, const double* sums,
                    const SquareMatrix& precision, Columns columns, GroupSystem& system) const;

  const Design& design_;
  ResidualCovariance covariance_;
  LinearLayout layout_;
  CrossProducts products_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_LEAST_SQUARES_H_
