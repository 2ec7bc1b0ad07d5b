#include "worker/model/extrapolation.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "worker/model/free_coordinates.h"

namespace emfold {
namespace {

// Older points than these mislead more than they tell.
constexpr size_t kPoints = 4;
// A difference adds nothing but noise if less of it than this is new.
constexpr double kLeastNewShare = 1e-4;
// A probability that is on its way down must not be sent so low that it cannot come back.
constexpr double kLongestLogStep = 3;

}  // namespace

void Extrapolation::Secant::Add(double factor, const Secant& other) {
  for (size_t j = 0; j < point.size(); ++j) {
    point[j] += factor * other.point[j];
    step[j] += factor * other.step[j];
  }
}

double Extrapolation::Product(std::span<const double> a, std::span<const double> b) const {
  double sum = 0;
  for (size_t j = 0; j < a.size(); ++j) sum += (metric_[j] * a[j]) * (metric_[j] * b[j]);
  return sum;
}

std::vector<Extrapolation::Secant> Extrapolation::Basis() const {
  std::vector<Secant> basis;
  for (size_t age = 1; age < history_.size(); ++age) {
    Secant next = history_[age];
    next.Add(-1, history_[0]);
    const double whole = std::sqrt(Product(next.point, next.point));
    for (const Secant& earlier : basis) next.Add(-Product(earlier.point, next.point), earlier);
    const double length = std::sqrt(Product(next.point, next.point));
    if (!std::isnormal(length) || length < kLeastNewShare * whole) continue;
    for (double& value : next.point) value /= length;
    for (double& value : next.step) value /= length;
    basis.push_back(std::move(next));
  }
  return basis;
}

void Extrapolation::Note(const Model& model, std::span<const double> from,
                         std::span<const double> to) {
  Secant newest = {.point = ToFree(model, from), .step = ToFree(model, to)};
  std::ranges::transform(newest.step, newest.point, newest.step.begin(), std::minus());
  history_.push_front(std::move(newest));
  if (history_.size() > kPoints) history_.pop_back();
  metric_ = Sensitivities(model, to);

  // Under the complete data's information, which the metric stands in for, H is symmetric.
  const std::vector<Secant> basis = Basis();
  SquareMatrix slope(static_cast<int>(basis.size()));
  std::vector<double> step(basis.size());
  for (int i = 0; i < slope.size(); ++i) {
    step[i] = Product(basis[i].point, history_[0].step);
    for (int j = 0; j <= i; ++j) {
      slope[i][j] = slope[j][i] =
          (Product(basis[i].point, basis[j].step) + Product(basis[j].point, basis[i].step)) / 2;
    }
  }
  parts_.clear();
  if (basis.empty()) return;
  slope_ = Decompose(slope);
  for (int i = 0; i < slope.size(); ++i)
    parts_.push_back(std::inner_product(step.begin(), step.end(), slope_.vectors[i], 0.0));
}

double Extrapolation::Worth(double horizon) const {
  double of_leap = 0;
  double of_step = 0;
  for (size_t i = 0; i < parts_.size(); ++i) {
    of_leap += parts_[i] * parts_[i] / (std::abs(slope_.values[i]) + (1 / horizon));
    of_step += parts_[i] * parts_[i];
  }
  return of_leap > of_step ? of_leap / of_step : 1;
}

std::vector<double> Extrapolation::Leap(const Model& model, std::span<const double> to,
                                        double horizon) const {
  const std::vector<Secant> basis = Basis();
  Secant move = {.point = std::vector<double>(to.size()), .step = std::vector<double>(to.size())};
  for (int j = 0; j < std::ssize(basis); ++j) {
    double factor = 0;
    for (int i = 0; i < std::ssize(basis); ++i)
      factor += slope_.vectors[i][j] * parts_[i] / (std::abs(slope_.values[i]) + (1 / horizon));
    move.Add(factor, basis[j]);
  }

  const Secant& last = history_[0];
  std::vector<double> parameters(to.begin(), to.end());
  std::vector<double> free(to.size());
  for (const ParameterBlock& block : model.blocks()) {
    // What has come to rest keeps its bits.
    if (block.info.is_summary ||
        std::ranges::all_of(block.In(std::span(last.step)), [](double step) { return step == 0; }))
      continue;
    const double longest = IsLogarithmic(block) ? kLongestLogStep : HUGE_VAL;
    for (int64_t j = block.offset; j < block.offset + block.size; ++j) {
      free[j] = last.point[j] + last.step[j];
      if (last.step[j] != 0) free[j] += std::clamp(move.point[j] + move.step[j], -longest, longest);
    }
    FromFree(block, block.In(std::span(free)), block.In(std::span(parameters)));
  }
  return parameters;
}

}  // namespace emfold
