#include "worker/model/uncertainty/form_chart.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "worker/model/math/common_axes.h"

namespace emfold {
namespace {

double DotOfRows(const double* a, const double* b, int size) {
  return std::inner_product(a, a + size, b, 0.0);
}

void AddRow(int from, int to, double factor, SquareMatrix& matrix) {
  for (int j = 0; j < matrix.size(); ++j) matrix[to][j] += factor * matrix[from][j];
}

SquareMatrix ColumnsOfCholeskyFactor(const SquareMatrix& covariance) {
  const SquareMatrix factor = Cholesky(covariance).value_or(SquareMatrix(covariance.size()));
  SquareMatrix columns(factor.size());
  for (int i = 0; i < factor.size(); ++i) {
    for (int j = 0; j <= i; ++j) columns[j][i] = factor[i][j];
  }
  return columns;
}

// The position of the pair (i, j), with j < i, among all the pairs.
int PairOf(int i, int j) { return (i * (i - 1) / 2) + j; }

}  // namespace

FormChart::FormChart(const FormGroup& group, std::span<const double> estimate) : group_(&group) {
  FindEllipses(estimate);
  for (const Ellipse& ellipse : ellipses_) AddCoordinates(ellipse);
}

void FormChart::FindEllipses(std::span<const double> estimate) {
  std::vector<SquareMatrix> matrices;
  for (const FormGroup::Blocks& blocks : group_->covariances) {
    const std::span<const double> values = blocks[0]->In(estimate);
    if (group_->form.is_diagonal()) {
      ellipses_.push_back({.variances = {values.begin(), values.end()}});
    } else {
      matrices.emplace_back(group_->columns, values.data());
    }
  }
  if (rotates() && group_->form.orientation == CovarianceForm::kEqual) {
    const CommonAxes common(matrices, CommonEigenvectors(matrices));
    for (int k = 0; k < std::ssize(matrices); ++k)
      ellipses_.push_back({.variances = common.Diagonal(k), .axes = common.axes()});
    return;
  }
  for (const SquareMatrix& matrix : matrices) {
    if (rotates()) {
      auto [values, vectors] = Decompose(matrix);
      ellipses_.push_back({.variances = std::move(values), .axes = std::move(vectors)});
    } else {
      ellipses_.push_back(
          {.variances = std::vector(matrix.size(), 1.0), .axes = ColumnsOfCholeskyFactor(matrix)});
    }
  }
}

void FormChart::AddCoordinates(const Ellipse& ellipse) {
  const auto place = [this](CovarianceForm::Part part, int Parts::* first, int count) {
    if (part == CovarianceForm::kEqual && !parts_.empty()) return parts_[0].*first;
    scales_.insert(scales_.end(), count, 1.0);
    return static_cast<int>(scales_.size()) - count;
  };
  const CovarianceForm& form = group_->form;
  const std::vector<double>& variances = ellipse.variances;
  const int axes = ellipse.axes.size();
  const Parts parts = {
      .volume = place(form.volume, &Parts::volume, 1),
      .shape = place(form.shape, &Parts::shape, static_cast<int>(variances.size()) - 1),
      .orientation = place(form.orientation, &Parts::orientation, PairOf(axes, 0))};
  parts_.push_back(parts);
  // The more elongated an ellipse is, the less it can turn.
  for (int i = 0; rotates() && i < axes; ++i) {
    for (int j = 0; j < i; ++j) {
      const double ratio = std::sqrt(variances[i] / variances[j]);
      LowerTo(1 / std::abs(ratio - (1 / ratio)), scales_[parts.orientation + PairOf(i, j)]);
    }
  }
}

FormChart::Ellipse FormChart::EllipseAt(size_t k, std::span<const double> point) const {
  Ellipse ellipse = ellipses_[k];
  const auto [volume, shape, orientation] = parts_[k];
  double of_last = point[volume];
  for (size_t j = 0; j + 1 < ellipse.variances.size(); ++j) {
    ellipse.variances[j] *= std::exp(point[volume] + point[shape + j]);
    of_last -= point[shape + j];
  }
  ellipse.variances.back() *= std::exp(of_last);
  for (int i = 0; i < ellipse.axes.size(); ++i) {
    for (int j = 0; j < i; ++j) {
      const double change = point[orientation + PairOf(i, j)];
      if (change == 0) continue;
      if (rotates()) {
        RotateRows(j, i, change, ellipse.axes);
      } else {
        AddRow(i, j, change, ellipse.axes);
      }
    }
  }
  return ellipse;
}

void FormChart::Write(std::span<const double> point, std::span<double> parameters) const {
  for (size_t k = 0; k < ellipses_.size(); ++k) {
    const auto [variances, axes] = EllipseAt(k, point);
    SquareMatrix matrix(axes.size());
    for (int j = 0; j < axes.size(); ++j) matrix.AddOuter(variances[j], axes[j]);
    for (const ParameterBlock* block : group_->covariances[k]) {
      std::ranges::copy(group_->form.is_diagonal() ? variances : matrix.values(),
                        block->In(parameters).begin());
    }
  }
}

std::vector<double> FormChart::GradientAt(std::span<const double> point,
                                          std::span<const double> gradient) const {
  std::vector<double> by_point(point.size());
  for (size_t k = 0; k < ellipses_.size(); ++k) {
    std::vector<double> by_values(group_->covariances[k][0]->size);
    for (const ParameterBlock* block : group_->covariances[k])
      std::ranges::transform(by_values, block->In(gradient), by_values.begin(), std::plus());
    // The delta method asks about one value at a time.
    if (std::ranges::count(by_values, 0.0) == std::ssize(by_values)) continue;
    const Ellipse ellipse = EllipseAt(k, point);
    std::vector<double> by_logs =
        group_->form.is_diagonal()
            ? by_values
            : ChainThroughAxes(k, point, ellipse, {group_->columns, by_values.data()}, by_point);
    std::ranges::transform(by_logs, ellipse.variances, by_logs.begin(), std::multiplies());
    by_point[parts_[k].volume] += std::accumulate(by_logs.begin(), by_logs.end(), 0.0);
    for (size_t j = 0; j + 1 < by_logs.size(); ++j)
      by_point[parts_[k].shape + j] += by_logs[j] - by_logs.back();
  }
  return by_point;
}

// For a derivative G by the matrix, that by f_j is variance_j (G + G') f_j. The moves of the pairs
// are then undone from the last, as in backpropagation.
std::vector<double> FormChart::ChainThroughAxes(size_t k, std::span<const double> point,
                                                Ellipse ellipse, const SquareMatrix& by_matrix,
                                                std::span<double> by_point) const {
  auto& [variances, axes] = ellipse;
  const int size = axes.size();
  SquareMatrix by_axes(size);
  std::vector<double> by_variances(size);
  for (int j = 0; j < size; ++j) {
    for (int a = 0; a < size; ++a) {
      double sum = 0;
      for (int b = 0; b < size; ++b) sum += (by_matrix[a][b] + by_matrix[b][a]) * axes[j][b];
      by_axes[j][a] = variances[j] * sum;
      by_variances[j] += axes[j][a] * sum / 2;
    }
  }
  for (int i = size - 1; i > 0; --i) {
    for (int j = i - 1; j >= 0; --j) {
      const int at = parts_[k].orientation + PairOf(i, j);
      by_point[at] += DotOfRows(by_axes[j], axes[i], size);
      if (rotates()) {
        by_point[at] -= DotOfRows(by_axes[i], axes[j], size);
        RotateRows(j, i, -point[at], axes);
        RotateRows(j, i, -point[at], by_axes);
      } else {
        AddRow(i, j, -point[at], axes);
        AddRow(j, i, point[at], by_axes);
      }
    }
  }
  return by_variances;
}

}  // namespace emfold
