#include "worker/model/factors/factor_covariance.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace emfold {
namespace {

std::vector<double> Reciprocals(const double* values, int count) {
  std::vector<double> reciprocals(count);
  std::transform(values, values + count, reciprocals.begin(), [](double x) { return 1 / x; });
  return reciprocals;
}

ThinMatrix Shrunk(const PrincipalAxes& axes) {
  std::vector<double> scales = axes.squares;
  for (double& scale : scales) scale = 1 / std::sqrt(1 + scale);
  return ScaleColumns(axes.rotation, scales);
}

}  // namespace

FactorCovariance::FactorCovariance(const ThinMatrix& loadings, const double* noise)
    : noise_precisions_(Reciprocals(noise, loadings.rows())),
      axes_(FindPrincipalAxes(loadings, ScaleRows(noise_precisions_, loadings))),
      to_factors_(Shrunk(axes_)),
      basis_(Product(loadings, to_factors_)),
      probes_(ScaleRows(noise_precisions_, basis_)) {}

double FactorCovariance::LogDeterminant() const {
  double sum = 0;
  for (const double precision : noise_precisions_) sum -= std::log(precision);
  for (const double square : axes_.squares) sum += std::log1p(square);
  return sum;
}

ThinMatrix FactorCovariance::Solve(const ThinMatrix& matrix) const {
  ThinMatrix solved = ScaleRows(noise_precisions_, matrix);
  solved.Add(-1, Product(probes_, CrossProduct(probes_, matrix)));
  return solved;
}

double FactorCovariance::NoiseShare(int column) const {
  return std::max(1 - basis_.Dot(column, probes_[column]), std::numeric_limits<double>::epsilon());
}

}  // namespace emfold
