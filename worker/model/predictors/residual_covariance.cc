#include "worker/model/predictors/residual_covariance.h"

#include <algorithm>
#include <cmath>

#include "worker/model/family_parts/covariance_floor.h"

namespace emfold {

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
  if (!is_full() || is_regularised) return survey;
  const std::vector<double> directions = FindVaryingDirections(pooled, residuals, names, warnings);
  survey.insert(survey.end(), directions.begin(), directions.end());
  return survey;
}

DataProfile ResidualCovariance::ResidualsOf(const DataProfile& data_profile) const {
  const std::vector<double>& survey = data_profile.survey;
  DataProfile residuals;
  for (int j = 0; j < columns(); ++j) {
    const double scale = survey.empty() ? -data_profile.columns[j].Scale() : survey[j];
    // ColumnSummary::Scale takes a constant column's from its mean.
    residuals.columns.push_back({.mean = std::sqrt(std::abs(scale)),
                                 .variance = std::abs(scale),
                                 .is_constant = scale < 0});
  }
  if (!survey.empty()) residuals.survey.assign(survey.begin() + columns(), survey.end());
  return residuals;
}

bool ResidualCovariance::Set(Members sharing, SquareMatrix covariance) const {
  const DataProfile residuals = ResidualsOf(*sharing[0].data_profile);
  if (is_full()) {
    const bool floored = RegulariseCovariance(residuals, RidgeOf(sharing), covariance);
    for (const Member& member : sharing) Write(covariance, member.parameters);
    return floored;
  }
  Write(covariance, sharing[0].parameters);
  bool floored = false;
  for (int j = 0; position() + j < end(); ++j) {
    const ColumnSummary& column = residuals.columns[j];
    const double variance = std::max(sharing[0].parameters[position() + j], 0.0);
    if (SetVariance(sharing, position() + j, variance, kVarianceFloor * column.Scale()))
      floored = floored || !column.is_constant;
  }
  return floored;
}

void ResidualCovariance::Confine(const Member& member) const {
  if (!is_full() || member.held.Has(kParameter)) return;
  const DataProfile residuals = ResidualsOf(*member.data_profile);
  if (residuals.survey.empty()) return;
  SquareMatrix covariance = Read(member.parameters);
  FloorCovariance(residuals, covariance);
  Write(covariance, member.parameters);
}

}  // namespace emfold
