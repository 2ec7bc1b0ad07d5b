#include "worker/model/family_parts/ellipsoid_block.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <random>
#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/kernels/products.h"

namespace emfold {
namespace {

// Inverts a small positive definite matrix in place by Gauss-Jordan, and returns its
// log-determinant. It runs for every pattern and component of every block, where Eigen's
// allocations would dominate.
double Invert(Tile matrix) {
  double log_determinant = 0;
  for (int k = 0; k < matrix.lines; ++k) {
    const double pivot = std::exchange(matrix[k][k], 1);
    log_determinant += std::log(pivot);
    for (int j = 0; j < matrix.lines; ++j) matrix[k][j] /= pivot;
    for (int i = 0; i < matrix.lines; ++i) {
      if (i == k) continue;
      const double factor = std::exchange(matrix[i][k], 0);
      for (int j = 0; j < matrix.lines; ++j) matrix[i][j] -= factor * matrix[k][j];
    }
  }
  return log_determinant;
}

}  // namespace

void PrepareEllipsoid(const double* centre, const SquareMatrix& scatter,
                      BasicEllipsoid<double> out) {
  std::copy_n(centre, out.size, out.centre());
  const auto factor = Cholesky(scatter);
  // The factorisation fails only if the statistics overflowed. Every row is then impossible.
  out.log_volume() = factor ? 0 : kImpossible;
  if (!factor) return;
  // Each of the three cubic steps takes a whole time slice at a thousand columns.
  PausableTask::PausePoint();
  const SquareMatrix whitener = InverseOfLower(*factor);
  PausableTask::PausePoint();
  for (int j = 0; j < out.size; ++j) out.log_volume() -= std::log((*factor)[j][j]);
  std::ranges::copy(whitener.values(), out.whitener().data);
  std::ranges::copy(Gram(whitener).values(), out.precision().data);
}

// It solves whitener * gaps = z from the top.
std::vector<double> DrawGaps(Ellipsoid ellipsoid, KeyedRandom& random) {
  const ConstTile whitener = ellipsoid.whitener();
  std::normal_distribution normal;
  std::vector<double> gaps(ellipsoid.size);
  for (int i = 0; i < ellipsoid.size; ++i) {
    double rest = normal(random);
    for (int j = 0; j < i; ++j) rest -= whitener[i][j] * gaps[j];
    gaps[i] = rest / whitener[i][i];
  }
  return gaps;
}

// Row i of whitener * (x - mean) is a standard normal that is independent of the columns before i.
std::vector<LinearEquation> EquationsOfNormal(const double* mean, const SquareMatrix& covariance) {
  const int size = covariance.size();
  std::vector<double> values(Ellipsoid::Length(size));
  const BasicEllipsoid<double> ellipsoid = {.values = values.data(), .size = size};
  PrepareEllipsoid(mean, covariance, ellipsoid);
  std::vector<LinearEquation> equations(size);
  for (int i = 0; i < size; ++i) {
    const double* row = ellipsoid.whitener()[i];
    equations[i] = {.column = i, .mean = mean[i], .variance = 1 / (row[i] * row[i])};
    for (int j = 0; j < i; ++j)
      equations[i].terms.push_back({.column = j, .slope = -row[j] / row[i], .centre = mean[j]});
  }
  return equations;
}

EllipsoidBlock::EllipsoidBlock(const Block& block, int first_input, int size, Tile lines,
                               bool is_diagonal)
    : x_(lines.Lines(0, size)),
      temporary_(lines.Lines(size, size)),
      rows_(block.rows),
      is_diagonal_(is_diagonal) {
  bool may_be_missing = false;
  for (int j = 0; j < size; ++j) {
    const kernels::Cells cells = block.Numbers(first_input + j);
    std::copy_n(cells.values, rows_, x_[j]);
    may_be_missing = may_be_missing || cells.may_be_missing;
  }
  if (may_be_missing) FindPatterns();
}

void EllipsoidBlock::FindPatterns() {
  std::map<std::vector<int>, std::vector<int>> rows_of;
  std::vector<int> missing;
  for (int i = 0; i < rows_; ++i) {
    missing.clear();
    for (int j = 0; j < x_.lines; ++j) {
      if (std::isnan(x_[j][i])) missing.push_back(j);
    }
    if (!missing.empty()) rows_of[missing].push_back(i);
  }
  for (auto& [columns, rows] : rows_of)
    patterns_.push_back({.missing = columns, .rows = std::move(rows)});
}

void EllipsoidBlock::SetEllipsoid(Ellipsoid ellipsoid) {
  ellipsoid_ = ellipsoid;
  for (Pattern& pattern : patterns_) {
    pattern.covariance.clear();
    for (const int a : pattern.missing) {
      for (const int b : pattern.missing) pattern.covariance.push_back(ellipsoid.precision()[a][b]);
    }
    const auto count = static_cast<int>(pattern.missing.size());
    pattern.log_volume =
        -0.5 * Invert({.data = pattern.covariance.data(), .lines = count, .stride = count});
    for (const int i : pattern.rows) {
      for (const int a : pattern.missing) x_[a][i] = ellipsoid.centre()[a];
    }
    if (is_diagonal_) continue;
    Impute(pattern);
    // An explicit inverse is inexact for nearly collinear columns. A second step removes the error.
    if (count > 1) Impute(pattern);
  }
}

// A Newton step on the missing cells, towards the least distance.
void EllipsoidBlock::Impute(const Pattern& pattern) {
  const double* centre = ellipsoid_.centre();
  for (const int i : pattern.rows) {
    gradient_.clear();
    for (const int a : pattern.missing) {
      double sum = 0;
      for (int j = 0; j < x_.lines; ++j)
        sum += ellipsoid_.precision()[a][j] * (x_[j][i] - centre[j]);
      gradient_.push_back(sum);
    }
    for (auto entry = pattern.covariance.begin(); const int a : pattern.missing) {
      double shift = 0;
      for (const double derivative : gradient_) shift += *entry++ * derivative;
      // A row so distant that this overflows has weight 0, but its cells must stay finite.
      if (std::isfinite(shift)) x_[a][i] -= shift;
    }
  }
}

std::array<double, kernels::kParabolaSize> EllipsoidBlock::ParabolaOf(int column,
                                                                      double peak) const {
  return {ellipsoid_.centre()[column], -0.5 * ellipsoid_.precision()[column][column], peak};
}

void EllipsoidBlock::AddHalfDistances(double peak, double* scores) const {
  if (is_diagonal_) {
    for (int j = 0; j < x_.lines; ++j) {
      const auto parabola = ParabolaOf(j, j == 0 ? peak : 0);
      kernels::AddParabolas(Column(j), {.data = parabola.data(), .lines = 1},
                            {.data = scores, .lines = 1});
    }
    return;
  }
  kernels::AddMahalanobis(
      {.x = x_, .rows = rows_, .centre = ellipsoid_.centre(), .temporary = temporary_},
      ellipsoid_.whitener(), peak, scores);
}

void EllipsoidBlock::AddNormalLogDensities(double* scores) const {
  const double per_cell = -0.5 * std::log(2 * std::numbers::pi);
  AddHalfDistances(ellipsoid_.log_volume() + (x_.lines * per_cell), scores);
  for (const Pattern& pattern : patterns_) {
    const double change =
        pattern.log_volume - (static_cast<double>(pattern.missing.size()) * per_cell);
    for (const int i : pattern.rows) scores[i] += change;
  }
}

void EllipsoidBlock::Accumulate(const double* scaled_weights, const double* weights, double* first,
                                Tile second) const {
  if (is_diagonal_) {
    for (int j = 0; j < x_.lines; ++j) {
      const auto parabola = ParabolaOf(j, /*peak=*/0);
      const double unused_total = 0;
      std::array<double, kernels::kMomentsSize> moments = {};
      kernels::AccumulateMoments(Column(j), {.data = parabola.data(), .lines = 1},
                                 {.data = scaled_weights, .lines = 1}, &unused_total,
                                 {.data = moments.data(), .lines = 1});
      first[j] += moments[kernels::kFirstMoment];
      second[j][j] += moments[kernels::kSecondMoment];
    }
  } else {
    kernels::AccumulateScatter(
        {.x = x_, .rows = rows_, .centre = ellipsoid_.centre(), .temporary = temporary_},
        scaled_weights, first, second);
  }
  AddMissingCovariance(weights, second);
}

void EllipsoidBlock::AddMissingCovariance(const double* weights, Tile second) const {
  for (const Pattern& pattern : patterns_) {
    double weight = 0;
    for (const int i : pattern.rows) weight += weights[i];
    for (auto entry = pattern.covariance.begin(); const int a : pattern.missing) {
      for (const int b : pattern.missing) second[a][b] += weight * *entry++;
    }
  }
}

}  // namespace emfold
