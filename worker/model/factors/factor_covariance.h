// The covariance C = L L' + N of a factor analyser, for loadings L and a diagonal noise N. It is
// never formed. With V the rotation that makes V' L' inverse(N) L V a diagonal matrix E,
//
//   U = L V / sqrt(1 + E)      the "basis"
//   B = inverse(N) U           the "probes", onto which the E-step projects each row
//   inverse(C) = inverse(N) - B B',   det C = det N det(1 + E)      (Woodbury)
//
// A row r is U v plus noise. Given the row, v has the mean B' r and the covariance I.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_FACTOR_COVARIANCE_H_
#define EMFOLD_WORKER_MODEL_FACTORS_FACTOR_COVARIANCE_H_

#include <span>
#include <vector>

#include "worker/model/math/thin_matrix.h"

namespace emfold {

class FactorCovariance {
 public:
  // `noise` has a variance for each row of the loadings.
  FactorCovariance(const ThinMatrix& loadings, const double* noise);

  int columns() const { return basis_.rows(); }
  int factors() const { return basis_.width(); }
  // The diagonal of inverse(N).
  std::span<const double> noise_precisions() const { return noise_precisions_; }
  const ThinMatrix& basis() const { return basis_; }
  const ThinMatrix& probes() const { return probes_; }
  // V / sqrt(1 + E), which turns v into the factors.
  const ThinMatrix& to_factors() const { return to_factors_; }

  double LogDeterminant() const;
  // inverse(C) times a matrix.
  ThinMatrix Solve(const ThinMatrix& matrix) const;
  // The noise's share of a column's variance given the other columns: N[j][j] inverse(C)[j][j].
  double NoiseShare(int column) const;

 private:
  std::vector<double> noise_precisions_;
  PrincipalAxes axes_;
  ThinMatrix to_factors_;
  ThinMatrix basis_;
  ThinMatrix probes_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_FACTOR_COVARIANCE_H_
