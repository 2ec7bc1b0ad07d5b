#include "worker/model/families/covariance_floor.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "proto/support/text.h"

namespace emfold {
namespace {

// At kVarianceFloor itself, rounding in a flat direction would drown the gains that EM measures.
constexpr double kFlatVariance = 1e-6;

// Multiplies each column by its standard deviation to the power 1 or -1.
SquareMatrix Rescaled(SquareMatrix matrix, const Background& background, int power) {
  std::vector<double> factors;
  factors.reserve(background.columns.size());
  for (const ColumnSummary& column : background.columns) {
    factors.push_back(std::pow(column.Scale(), 0.5 * power));
  }
  for (int i = 0; i < matrix.size(); ++i) {
    for (int j = 0; j < matrix.size(); ++j) matrix[i][j] *= factors[i] * factors[j];
  }
  return matrix;
}

// Cholesky's pivots can all be large while an eigenvalue is tiny, so the matrix is shifted first.
bool ClearsFloor(SquareMatrix standardised) {
  for (int i = 0; i < standardised.size(); ++i) standardised[i][i] -= kVarianceFloor;
  return Cholesky(standardised).has_value();
}

// Makes the unit vector v an axis, of variance kFlatVariance. Adding that variance would not do:
// missing cells carry the last round's into the next, where it would pile up.
void Flatten(const double* v, SquareMatrix& matrix) {
  const int size = matrix.size();
  std::vector<double> image(size);
  for (int i = 0; i < size; ++i) image[i] = std::inner_product(v, v + size, matrix[i], 0.0);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) matrix[i][j] -= (v[i] * image[j]) + (image[i] * v[j]);
  }
  matrix.AddOuter(std::inner_product(v, v + size, image.begin(), 0.0) + kFlatVariance, v);
}

void WarnOfCause(const std::vector<double>& directions, const Background& background,
                 std::span<const std::string> column_names, std::vector<std::string>& warnings) {
  const size_t size = column_names.size();
  std::vector<std::string> involved;
  for (size_t j = 0; j < size; ++j) {
    double loading = 0;
    for (size_t at = j; at < directions.size(); at += size)
      loading += directions[at] * directions[at];
    // A constant column has a warning of its own.
    if (loading > 1e-6 && !background.columns[j].is_constant) involved.push_back(column_names[j]);
  }
  if (involved.empty()) return;
  if (background.rows <= std::ssize(column_names)) {
    warnings.push_back(absl::StrCat(
        "the data has ", Counted(background.rows, "row"), " for ", size,
        " columns, too few for a full covariance, so it was floored; use form=diagonal or fewer "
        "columns"));
  } else {
    warnings.push_back(absl::StrCat("columns ", QuotedList(involved),
                                    " are collinear, so their covariance was floored; leave one "
                                    "of them out"));
  }
}

}  // namespace

std::vector<double> FindFlatDirections(const SquareMatrix& pooled, const Background& background,
                                       std::span<const std::string> column_names,
                                       std::vector<std::string>& warnings) {
  SquareMatrix standardised = Rescaled(pooled, background, -1);
  // A constant column's missing cells have brought in the variance of the guess.
  for (int j = 0; j < pooled.size(); ++j) {
    if (background.columns[j].is_constant) standardised[j][j] = 0;
  }
  if (ClearsFloor(standardised)) return {};
  const Eigensystem axes = Decompose(standardised);
  std::vector<double> directions;
  for (int j = 0; j < pooled.size() && axes.values[j] <= kVarianceFloor; ++j) {
    directions.insert(directions.end(), axes.vectors[j], axes.vectors[j] + pooled.size());
  }
  WarnOfCause(directions, background, column_names, warnings);
  return directions;
}

bool FloorCovariance(const Background& background, SquareMatrix& covariance) {
  SquareMatrix standardised = Rescaled(covariance, background, -1);
  for (size_t first = 0; first < background.survey.size(); first += covariance.size()) {
    Flatten(&background.survey[first], standardised);
  }
  if (!background.survey.empty()) covariance = Rescaled(standardised, background, 1);
  if (ClearsFloor(standardised) && Cholesky(covariance)) return false;

  const Eigensystem axes = Decompose(standardised);
  // Beside a very large eigenvalue the floor is lost in rounding, and has to rise.
  double floor = kVarianceFloor;
  while (std::isfinite(floor)) {
    SquareMatrix lifted(covariance.size());
    for (int j = 0; j < lifted.size(); ++j) {
      lifted.AddOuter(std::max(axes.values[j], floor), axes.vectors[j]);
    }
    covariance = Rescaled(lifted, background, 1);
    if (Cholesky(covariance)) break;
    floor *= 10;
  }
  return true;
}

}  // namespace emfold
