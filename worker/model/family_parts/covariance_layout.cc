#include "worker/model/family_parts/covariance_layout.h"

#include <algorithm>
#include <optional>

#include "worker/model/node/update_group.h"

namespace emfold {

CovarianceLayout::CovarianceLayout(const ParameterInfo& parameter, int columns, int64_t position)
    : columns_(columns),
      position_(position),
      values_(parameter.size()),
      is_full_(parameter.domain == Domain::kCovariance) {}

int64_t CovarianceLayout::VarianceAt(int column) const {
  if (is_full_) return position_ + (int64_t{column} * (columns_ + 1));
  return position_ + (values_ == 1 ? 0 : column);
}

SquareMatrix CovarianceLayout::Read(const double* parameters) const {
  if (is_full_) return {columns_, parameters + position_};
  SquareMatrix covariance(columns_);
  for (int j = 0; j < columns_; ++j) covariance[j][j] = parameters[VarianceAt(j)];
  return covariance;
}

// It is 0 if the statistics have overflowed.
SquareMatrix CovarianceLayout::Precision(const double* parameters) const {
  const std::optional<SquareMatrix> factor = Cholesky(Read(parameters));
  return factor ? Gram(InverseOfLower(*factor)) : SquareMatrix(columns_);
}

void CovarianceLayout::WriteSums(const SquareMatrix& matrix, double* parameters) const {
  if (is_full_) {
    std::ranges::copy(matrix.values(), parameters + position_);
    return;
  }
  std::fill_n(parameters + position_, values_, 0.0);
  for (int j = 0; j < columns_; ++j) parameters[VarianceAt(j)] += matrix[j][j];
}

void CovarianceLayout::Write(const SquareMatrix& covariance, double* parameters) const {
  WriteSums(covariance, parameters);
  if (values_ == 1) parameters[position_] /= columns_;
}

SquareMatrix CovarianceLayout::Reduced(SquareMatrix covariance) const {
  if (is_full_) return covariance;
  std::vector<double> parameters(end());
  Write(covariance, parameters.data());
  return Read(parameters.data());
}

std::vector<double> CovarianceLayout::Spread(const double* parameters) const {
  if (is_full_) return {parameters + position_, parameters + end()};
  std::vector<double> variances(columns_);
  for (int j = 0; j < columns_; ++j) variances[j] = parameters[VarianceAt(j)];
  return variances;
}

bool CovarianceLayout::RaiseSpread(std::span<const double> least, double* parameters) const {
  if (is_full_) {
    const std::optional<SquareMatrix> raised =
        RaiseToDominate(Read(parameters), SquareMatrix(columns_, least.data()));
    if (raised) Write(*raised, parameters);
    return raised.has_value();
  }
  if (values_ == 1) return RaiseTo(std::ranges::min(least), parameters[position_]);
  bool has_changed = false;
  for (int j = 0; j < columns_; ++j)
    has_changed = RaiseTo(least[j], parameters[VarianceAt(j)]) || has_changed;
  return has_changed;
}

}  // namespace emfold
