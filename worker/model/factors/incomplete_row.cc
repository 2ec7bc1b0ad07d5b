#include "worker/model/factors/incomplete_row.h"

#include <cmath>
#include <numbers>

namespace emfold {

IncompleteRow::IncompleteRow(const FactorCoefficients<const double>& copy,
                             std::span<const int> missing)
    : copy_(copy),
      missing_(missing),
      covariance_(static_cast<int>(copy.basis.stride), static_cast<int>(copy.basis.stride)) {
  const int size = covariance_.width();
  ThinMatrix precision(size, size);
  for (int k = 0; k < size; ++k) precision[k][k] = 1;
  for (const int j : missing) {
    peak_ += (std::log(2 * std::numbers::pi) + copy.log_noise[j]) / 2;
    for (int a = 0; a < size; ++a) {
      for (int b = 0; b < size; ++b) precision[a][b] -= copy.basis[j][a] * copy.probes[j][b];
    }
  }
  const ThinMatrix root = InverseRoot(precision);
  for (int a = 0; a < size; ++a) {
    peak_ += std::log(root[a][a]);
    for (int b = 0; b < size; ++b) covariance_[a][b] = root.Dot(a, root[b]);
  }
}

double IncompleteRow::Condition(std::span<double> projections) const {
  const ThinMatrix known(1, covariance_.width(), projections.data());
  for (int k = 0; k < covariance_.width(); ++k) projections[k] = covariance_.Dot(k, known[0]);
  return peak_ + ((known.Dot(0, projections.data()) - known.SquaredNorm(0)) / 2);
}

// That covariance is U inverse(P) U' + N over the missing columns, and its product with the probes
// comes to U inverse(P).
void IncompleteRow::AddCovariance(double weight, const FactorStatistics<double>& statistics) const {
  for (const int j : missing_) {
    double variance = 1 / copy_.noise_precisions[j];
    for (int k = 0; k < covariance_.width(); ++k) {
      const double probed = covariance_.Dot(k, copy_.basis[j]);
      statistics.probed[j][k] += weight * probed;
      variance += probed * copy_.basis[j][k];
    }
    statistics.squares[j] += weight * variance;
  }
}

}  // namespace emfold
