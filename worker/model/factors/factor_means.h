// The part of a factor analyser's M-step that fits its mean, or its intercepts and coefficients.
// Every column has the same predictors, so the covariance cancels and each column is solved alone
// by weighted least squares.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_FACTOR_MEANS_H_
#define EMFOLD_WORKER_MODEL_FACTORS_FACTOR_MEANS_H_

#include <span>

#include "worker/model/factors/factor_layout.h"
#include "worker/model/factors/scatter_sketch.h"
#include "worker/model/math/thin_matrix.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// Also sets the summaries of any predictors.
void UpdateMeans(const FactorLayout& layout, const UpdateGroup& group);

// A member's statistics, for the residuals under `member.parameters` in place of its centre.
struct ResidualSums {
  // r'WX.
  ThinMatrix first;
  ScatterSums scatter;
};

// `probes` are those of the member's centre.
ResidualSums SumResiduals(const FactorLayout& layout, const Member& member,
                          const ThinMatrix& probes);

// Rewrites X'WX and r'WX as if the numbers among the predictors had been taken about `to`.
void RecentrePredictors(const FactorLayout& layout, const double* centre,
                        std::span<const double> to, double* statistics);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_FACTOR_MEANS_H_
