#include "worker/model/family_parts/covariance_floor.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

// The variance of a flat direction. At kVarianceFloor, rounding errors in that direction would
// swamp the changes in log-likelihood that EM measures.
constexpr double kFlatVariance = 1e-6;

// Multiplies each column by its standard deviation to the power 1 or -1.
SquareMatrix Rescaled(SquareMatrix matrix, const DataProfile& data_profile, int power) {
  std::vector<double> factors;
  factors.reserve(data_profile.columns.size());
  for (const ColumnSummary& column : data_profile.columns) {
    factors.push_back(std::pow(column.Scale(), 0.5 * power));
  }
  for (int i = 0; i < matrix.size(); ++i) {
    for (int j = 0; j < matrix.size(); ++j) matrix[i][j] *= factors[i] * factors[j];
  }
  return matrix;
}

SquareMatrix Shifted(SquareMatrix matrix, double shift) {
  for (int i = 0; i < matrix.size(); ++i) matrix[i][i] += shift;
  return matrix;
}

// Cholesky's pivots can all be large while an eigenvalue is tiny, so the matrix is shifted first.
bool ClearsFloor(const SquareMatrix& standardised) {
  return Cholesky(Shifted(standardised, -kVarianceFloor)).has_value();
}

// A covariance on standardised columns, along the directions in which the data vary.
SquareMatrix VaryingPart(const SquareMatrix& covariance, const DataProfile& data_profile) {
  SquareMatrix standardised = Rescaled(covariance, data_profile, -1);
  if (data_profile.survey.empty()) return standardised;
  return Restrict(standardised, std::span(data_profile.survey).subspan(1));
}

// The inverse of VaryingPart. It sets the variance of the flat directions and does not add to it,
// because missing cells carry that variance into the next iteration, where it would build up.
SquareMatrix FromVaryingPart(const SquareMatrix& varying, const DataProfile& data_profile) {
  if (data_profile.survey.empty()) return Rescaled(varying, data_profile, 1);
  const SquareMatrix extended =
      Extend(Shifted(varying, -kFlatVariance), std::span(data_profile.survey).subspan(1),
             static_cast<int>(data_profile.columns.size()));
  return Rescaled(Shifted(extended, kFlatVariance), data_profile, 1);
}

void WarnOfCause(std::span<const double> directions, const DataProfile& data_profile,
                 std::span<const std::string> column_names, std::vector<std::string>& warnings) {
  const size_t size = column_names.size();
  std::vector<std::string> involved;
  for (size_t j = 0; j < size; ++j) {
    double loading = 0;
    for (size_t at = j; at < directions.size(); at += size)
      loading += directions[at] * directions[at];
    // A constant column has a warning of its own.
    if (loading > 1e-6 && !data_profile.columns[j].is_constant) involved.push_back(column_names[j]);
  }
  if (involved.empty()) return;
  if (data_profile.rows <= std::ssize(column_names)) {
    warnings.push_back(absl::StrCat(
        "the data has ", Counted(data_profile.rows, "row"), " for ", size,
        " columns, too few for a full covariance, so it was floored; use form=diagonal or fewer "
        "columns"));
  } else {
    warnings.push_back(absl::StrCat("columns ", QuotedList(involved),
                                    " are collinear, so their covariance was floored; leave one "
                                    "of them out"));
  }
}

}  // namespace

std::vector<double> FindVaryingDirections(const SquareMatrix& pooled,
                                          const DataProfile& data_profile,
                                          std::span<const std::string> column_names,
                                          std::vector<std::string>& warnings) {
  SquareMatrix standardised = Rescaled(pooled, data_profile, -1);
  // The missing cells of a constant column have added the variance of the initial guess.
  for (int j = 0; j < pooled.size(); ++j) {
    if (data_profile.columns[j].is_constant) standardised[j][j] = 0;
  }
  if (ClearsFloor(standardised)) return {};
  const Eigensystem axes = Decompose(standardised);
  const int64_t flat = std::ranges::upper_bound(axes.values, kVarianceFloor) - axes.values.begin();
  if (flat == 0) return {};
  WarnOfCause({axes.vectors[0], axes.vectors[flat]}, data_profile, column_names, warnings);
  std::vector<double> survey = {static_cast<double>(pooled.size() - flat)};
  std::copy(axes.vectors[flat], axes.vectors[pooled.size()], std::back_inserter(survey));
  return survey;
}

bool FloorCovariance(const DataProfile& data_profile, SquareMatrix& covariance) {
  const SquareMatrix varying = VaryingPart(covariance, data_profile);
  if (ClearsFloor(varying)) {
    if (!data_profile.survey.empty()) covariance = FromVaryingPart(varying, data_profile);
    if (Cholesky(covariance)) return false;
  }
  const Eigensystem axes = Decompose(varying);
  // Next to a very large eigenvalue the floor is lost in rounding, so it is raised until it works.
  double floor = kVarianceFloor;
  while (std::isfinite(floor)) {
    SquareMatrix lifted(varying.size());
    for (int j = 0; j < lifted.size(); ++j) {
      lifted.AddOuter(std::max(axes.values[j], floor), axes.vectors[j]);
    }
    covariance = FromVaryingPart(lifted, data_profile);
    if (Cholesky(covariance)) break;
    floor *= 10;
  }
  return true;
}

bool RegulariseCovariance(const DataProfile& data_profile, double ridge, SquareMatrix& covariance) {
  for (int j = 0; j < covariance.size(); ++j) covariance[j][j] += ridge;
  return (ridge == 0 || !Cholesky(covariance)) && FloorCovariance(data_profile, covariance);
}

}  // namespace emfold
