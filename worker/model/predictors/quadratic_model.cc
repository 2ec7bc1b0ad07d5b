#include "worker/model/predictors/quadratic_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "worker/kernels/products.h"

namespace emfold {
namespace {

void AddTotal(const DesignBlock& block, const double* line, double* sum) {
  kernels::AccumulateDots(block.dense().Lines(0, 1), block.rows(), {.data = line, .lines = 1},
                          {.data = sum, .lines = 1});
}

// For sums that have an entry for each slot.
void RecentreSums(std::span<const double> from, std::span<const double> to, double* sums) {
  for (size_t j = 0; j < from.size(); ++j) sums[1 + j] -= (to[j] - from[j]) * sums[0];
}

}  // namespace

QuadraticModel::QuadraticModel(const Design& design, LinearLayout layout,
                               std::vector<Constant> constants, int64_t statistics_at)
    : design_(design),
      layout_(layout),
      constants_(std::move(constants)),
      products_(design),
      statistics_at_(statistics_at),
      statistics_end_(statistics_at) {
  for (int a = 0; a < coordinates(); ++a) {
    gradient_at_.push_back(statistics_end_);
    statistics_end_ += UnknownsOf(a);
    for (int b = 0; b <= a; ++b) {
      curvature_at_.push_back(statistics_end_);
      statistics_end_ += a < outputs() ? products_.size() : UnknownsOf(b);
    }
  }
}

void QuadraticModel::AddGradient(const DesignBlock& block, int a, const double* line,
                                 double* statistics) const {
  double* sums = statistics + GradientAt(a);
  if (a < outputs()) {
    block.AddSums({.data = line, .lines = 1}, {.data = sums, .lines = 1});
  } else {
    AddTotal(block, line, sums);
  }
}

void QuadraticModel::AddCurvature(const DesignBlock& block, int a, int b, const double* line,
                                  double* statistics) const {
  double* sums = statistics + CurvatureAt(a, b);
  if (a < outputs()) {
    products_.Accumulate(block, line, sums);
  } else if (b < outputs()) {
    block.AddSums({.data = line, .lines = 1}, {.data = sums, .lines = 1});
  } else {
    AddTotal(block, line, sums);
  }
}

std::vector<double> QuadraticModel::Change(const double* from, const double* to,
                                           const double* at) const {
  const std::vector<double> centre = CentreOf(at);
  std::vector<double> change(unknowns());
  for (int a = 0; a < outputs(); ++a)
    std::ranges::copy(design_.Change(layout_, a, from, to, centre), &change[FirstUnknown(a)]);
  for (int u = FirstUnknown(outputs()); const Constant& constant : constants_)
    change[u++] = constant.Read(to) - constant.Read(from);
  return change;
}

void QuadraticModel::Add(std::span<const double> change, std::span<const double> centre,
                         double* parameters) const {
  for (int a = 0; a < outputs(); ++a)
    design_.Add(layout_, a, &change[FirstUnknown(a)], centre, parameters);
  for (int u = FirstUnknown(outputs()); const Constant& constant : constants_) {
    // The way through the link and back would round a held value.
    if (change[u] != 0) constant.Write(constant.Read(parameters) + change[u], parameters);
    ++u;
  }
}

double QuadraticModel::Slope(const double* statistics, std::span<const double> change) const {
  double slope = 0;
  for (int a = 0; a < coordinates(); ++a) {
    const double* gradient = statistics + GradientAt(a);
    slope = std::inner_product(gradient, gradient + UnknownsOf(a), &change[FirstUnknown(a)], slope);
  }
  return slope;
}

void QuadraticModel::Move(const double* from, const double* to, std::span<const double> centre,
                          double* statistics) const {
  const std::vector<double> change = Change(from, to, from);
  const std::vector<double> old_centre = CentreOf(from);
  for (int a = 0; a < coordinates(); ++a) {
    for (int b = 0; b <= a; ++b) {
      ForEachCurvature(a, b, [&](int u, int v, int64_t position) {
        statistics[GradientAt(a) + u - FirstUnknown(a)] -= statistics[position] * change[v];
        if (u != v)
          statistics[GradientAt(b) + v - FirstUnknown(b)] -= statistics[position] * change[u];
      });
    }
  }
  for (int b = 0; b < outputs(); ++b) {
    RecentreSums(old_centre, centre, statistics + GradientAt(b));
    for (int a = b; a < outputs(); ++a)
      products_.Recentre(old_centre, centre, statistics + CurvatureAt(a, b));
    for (int a = outputs(); a < coordinates(); ++a)
      RecentreSums(old_centre, centre, statistics + CurvatureAt(a, b));
  }
}

void QuadraticModel::Recentre(const Member& member, double* moved) const {
  Move(member.centre, member.parameters, CentreOf(member.parameters), moved);
}

void QuadraticModel::ExpectStatistics(double* statistics) const {
  for (int a = 0; a < coordinates(); ++a)
    std::fill_n(statistics + GradientAt(a), UnknownsOf(a), 0.0);
}

void QuadraticModel::Gradient(const double* statistics, const double* parameters,
                              double* gradient) const {
  const std::vector<double> centre = CentreOf(parameters);
  for (int a = 0; a < outputs(); ++a)
    design_.WriteGradient(layout_, a, statistics + GradientAt(a), centre, gradient);
  for (int a = outputs(); const Constant& constant : constants_) {
    gradient[constant.position] =
        statistics[GradientAt(a++)] * constant.link.Slope(parameters[constant.position]);
  }
}

double QuadraticModel::Penalty(const double* parameters, const Prior& prior) const {
  const double rows = outputs() > 0 ? prior.Weight(layout_.coefficients) : 0;
  double squares = 0;
  for (int a = 0; a < outputs() && rows > 0; ++a) {
    for (int slot = 1; slot < design_.slots(); ++slot) {
      const int64_t position = design_.PositionOf(layout_, a, slot);
      squares += std::pow(parameters[position] - prior.values[position], 2);
    }
  }
  return rows * squares / 2;
}

}  // namespace emfold
