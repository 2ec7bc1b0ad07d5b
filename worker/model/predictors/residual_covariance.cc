#include "worker/model/predictors/residual_covariance.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "worker/model/family_parts/covariance_floor.h"

namespace emfold {

ResidualCovariance::ResidualCovariance(const ParameterInfo& parameter, int columns,
                                       int64_t position)
    : columns_(columns),
      position_(position),
      values_(parameter.size()),
      is_full_(parameter.domain == Domain::kCovariance) {}

int64_t ResidualCovariance::VarianceAt(int column) const {
  if (is_full_) return position_ + (int64_t{column} * (columns_ + 1));
  return position_ + (values_ == 1 ? 0 : column);
}

SquareMatrix ResidualCovariance::Read(const double* parameters) const {
  if (is_full_) return {columns_, parameters + position_};
  SquareMatrix covariance(columns_);
  for (int j = 0; j < columns_; ++j) covariance[j][j] = parameters[VarianceAt(j)];
  return covariance;
}

// It is 0 if the statistics have overflowed.
SquareMatrix ResidualCovariance::Precision(const double* parameters) const {
  const std::optional<SquareMatrix> factor = Cholesky(Read(parameters));
  return factor ? Gram(InverseOfLower(*factor)) : SquareMatrix(columns_);
}

void ResidualCovariance::WriteSums(const SquareMatrix& matrix, double* parameters) const {
  if (is_full_) {
    std::ranges::copy(matrix.values(), parameters + position_);
    return;
  }
  std::fill_n(parameters + position_, values_, 0.0);
  for (int j = 0; j < columns_; ++j) parameters[VarianceAt(j)] += matrix[j][j];
}

void ResidualCovariance::Write(const SquareMatrix& covariance, double* parameters) const {
  WriteSums(covariance, parameters);
  if (values_ == 1) parameters[position_] /= columns_;
}

// Each column has its scale, negated if it is constant. FindVaryingDirections gives the rest.
std::vector<double> ResidualCovariance::Survey(const SquareMatrix& pooled,
                                               const DataProfile& residuals,
                                               std::span<const std::string> names,
                                               bool is_regularised,
                                               std::vector<std::string>& warnings) const {
  std::vector<double> survey;
  survey.reserve(residuals.columns.size());
  for (const ColumnSummary& column : residuals.columns)
    survey.push_back(column.is_constant ? -column.Scale() : column.Scale());
  if (!is_full_ || is_regularised) return survey;
  const std::vector<double> directions = FindVaryingDirections(pooled, residuals, names, warnings);
  survey.insert(survey.end(), directions.begin(), directions.end());
  return survey;
}

DataProfile ResidualCovariance::ResidualsOf(const DataProfile& data_profile) const {
  const std::vector<double>& survey = data_profile.survey;
  DataProfile residuals;
  for (int j = 0; j < columns_; ++j) {
    const double scale = survey.empty() ? -data_profile.columns[j].Scale() : survey[j];
    // ColumnSummary::Scale takes a constant column's from its mean.
    residuals.columns.push_back({.mean = std::sqrt(std::abs(scale)),
                                 .variance = std::abs(scale),
                                 .is_constant = scale < 0});
  }
  if (!survey.empty()) residuals.survey.assign(survey.begin() + columns_, survey.end());
  return residuals;
}

bool ResidualCovariance::Set(Members sharing, SquareMatrix covariance) const {
  const DataProfile residuals = ResidualsOf(*sharing[0].data_profile);
  if (is_full_) {
    const bool floored = RegulariseCovariance(residuals, RidgeOf(sharing), covariance);
    for (const Member& member : sharing) Write(covariance, member.parameters);
    return floored;
  }
  Write(covariance, sharing[0].parameters);
  bool floored = false;
  for (int j = 0; j < values_; ++j) {
    const ColumnSummary& column = residuals.columns[j];
    const double variance = std::max(sharing[0].parameters[position_ + j], 0.0);
    if (SetVariance(sharing, position_ + j, variance, kVarianceFloor * column.Scale()))
      floored = floored || !column.is_constant;
  }
  return floored;
}

void ResidualCovariance::Confine(const Member& member) const {
  if (!is_full_ || member.held.Has(kParameter)) return;
  const DataProfile residuals = ResidualsOf(*member.data_profile);
  if (residuals.survey.empty()) return;
  SquareMatrix covariance = Read(member.parameters);
  FloorCovariance(residuals, covariance);
  Write(covariance, member.parameters);
}

std::vector<double> ResidualCovariance::Spread(const double* parameters) const {
  if (is_full_) return {parameters + position_, parameters + end()};
  std::vector<double> variances(columns_);
  for (int j = 0; j < columns_; ++j) variances[j] = parameters[VarianceAt(j)];
  return variances;
}

bool ResidualCovariance::RaiseSpread(std::span<const double> least, double* parameters) const {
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
