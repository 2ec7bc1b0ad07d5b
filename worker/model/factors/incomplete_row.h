// A factor analyser's view of a row that lacks some cells. In the terms of factor_covariance.h, the
// known cells give v the precision
//
//   P = I - sum over the missing columns j of U[j]' B[j],
//
// and the mean inverse(P) t, where t is their projection onto the probes. Nothing larger than P is
// factored, however many cells are missing.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_INCOMPLETE_ROW_H_
#define EMFOLD_WORKER_MODEL_FACTORS_INCOMPLETE_ROW_H_

#include <span>

#include "worker/model/factors/factor_layout.h"
#include "worker/model/math/thin_matrix.h"

namespace emfold {

class IncompleteRow {
 public:
  // Both arguments must outlive it.
  IncompleteRow(const FactorCoefficients<const double>& copy, std::span<const int> missing);

  // Replaces t with the mean of v. Returns what the log-density of the known cells exceeds that of
  // the row with its missing cells at their means.
  double Condition(std::span<double> projections) const;

  // Adds what the missing cells still vary by, given the known ones.
  void AddCovariance(double weight, const FactorStatistics<double>& statistics) const;

 private:
  const FactorCoefficients<const double>& copy_;
  std::span<const int> missing_;
  // inverse(P).
  ThinMatrix covariance_;
  // The change in the log-density at the mean.
  double peak_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_INCOMPLETE_ROW_H_
