#include "worker/model/families/covariance_floor.h"

#include <algorithm>
#include <cmath>
#include <functional>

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

void WarnOfCause(const SquareMatrix& ridge, const Background& background,
                 std::span<const std::string> column_names, std::vector<std::string>& warnings) {
  std::vector<std::string> involved;
  for (int j = 0; j < ridge.size(); ++j) {
    // A constant column has a warning of its own.
    if (ridge[j][j] > 1e-6 * kFlatVariance && !background.columns[j].is_constant) {
      involved.push_back(column_names[j]);
    }
  }
  if (involved.empty()) return;
  if (background.rows <= ridge.size()) {
    warnings.push_back(absl::StrCat(
        "the data has ", Counted(background.rows, "row"), " for ", ridge.size(),
        " columns, too few for a full covariance, so it was floored; use form=diagonal or fewer "
        "columns"));
  } else {
    warnings.push_back(absl::StrCat("columns ", QuotedList(involved),
                                    " are collinear, so their covariance was floored; leave one "
                                    "of them out"));
  }
}

}  // namespace

std::vector<double> RidgeForFlatDirections(const SquareMatrix& pooled, const Background& background,
                                           std::span<const std::string> column_names,
                                           std::vector<std::string>& warnings) {
  const SquareMatrix standardised = Rescaled(pooled, background, -1);
  if (ClearsFloor(standardised)) return {};
  const Eigensystem axes = Decompose(standardised);
  SquareMatrix ridge(pooled.size());
  for (int j = 0; j < pooled.size() && axes.values[j] <= kVarianceFloor; ++j) {
    ridge.AddOuter(kFlatVariance, axes.vectors[j]);
  }
  WarnOfCause(ridge, background, column_names, warnings);
  return Rescaled(ridge, background, 1).values();
}

bool FloorCovariance(const Background& background, SquareMatrix& covariance) {
  std::ranges::transform(background.survey, covariance.values(), covariance.values().begin(),
                         std::plus());
  const SquareMatrix standardised = Rescaled(covariance, background, -1);
  if (ClearsFloor(standardised) && Cholesky(covariance)) return false;

  const Eigensystem axes = Decompose(standardised);
  // Beside a very large eigenvalue the floor is lost in rounding, and has to rise.
  for (double floor = kVarianceFloor; std::isfinite(floor); floor *= 10) {
    SquareMatrix lifted(covariance.size());
    for (int j = 0; j < lifted.size(); ++j) {
      lifted.AddOuter(std::max(axes.values[j], floor), axes.vectors[j]);
    }
    covariance = Rescaled(lifted, background, 1);
    if (Cholesky(covariance)) break;
  }
  return true;
}

}  // namespace emfold
