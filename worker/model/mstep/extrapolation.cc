#include "worker/model/mstep/extrapolation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "worker/base/pausable_task.h"
#include "worker/model/compiled/free_coordinates.h"
#include "worker/model/compiled/linear_blocks.h"
#include "worker/model/math/linear_algebra.h"

namespace emfold {
namespace {

using Direction = Extrapolation::Direction;
using ProductMatrix = std::array<Direction, Extrapolation::kEarlierPoints>;

// A difference is dropped as noise if less than this share of its squared length is orthogonal to
// the newer ones.
constexpr double kMinNewShare = 1e-8;
// Limits a leap in a log, so that a falling probability is not sent too low to recover.
constexpr double kMaxLogStep = 3;

constexpr size_t kValuesBetweenPauses = size_t{1} << 16U;

double Dot(const Direction& a, const Direction& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// The product a' M b.
double BilinearForm(const Direction& a, const ProductMatrix& form, const Direction& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += a[i] * Dot(form[i], b);
  return sum;
}

void AddScaled(double factor, const Direction& from, Direction& to) {
  for (size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

// By Gram-Schmidt, from the newest difference on.
std::vector<Direction> OrthonormalBasis(const ProductMatrix& products) {
  std::vector<Direction> basis;
  for (size_t age = 0; age < products.size(); ++age) {
    Direction next = {};
    next[age] = 1;
    for (const Direction& earlier : basis)
      AddScaled(-BilinearForm(earlier, products, next), earlier, next);
    const double square = BilinearForm(next, products, next);
    if (std::isnormal(square) && square > kMinNewShare * products[age][age])
      AddScaled(1 / std::sqrt(square), next, basis.emplace_back());
  }
  return basis;
}

}  // namespace

double Extrapolation::Axis::LeapLength(double horizon) const {
  return projection / (std::abs(slope) + (1 / horizon));
}

void Extrapolation::Note(const Model& model, std::span<const double> from,
                         std::span<const double> to) {
  if (history_.size() > kEarlierPoints) history_.pop_back();
  history_.insert(history_.begin(), Step{.from = ToFree(model, from), .to = ToFree(model, to)});
  std::vector<Step> centred;
  if (model.TakesNewtonSteps()) centred = history_;
  for (Step& step : centred) {
    CentreIntercepts(model, to, step.from);
    CentreIntercepts(model, to, step.to);
  }
  FindAxes(ComputeInnerProducts(centred.empty() ? history_ : centred, Sensitivities(model, to)));
}

Extrapolation::InnerProducts Extrapolation::ComputeInnerProducts(std::span<const Step> history,
                                                                 std::span<const double> metric) {
  const Step& last = history[0];
  std::array<const Step*, kEarlierPoints> earlier = {};
  for (size_t a = 0; a < earlier.size(); ++a)
    earlier[a] = a + 1 < history.size() ? &history[a + 1] : &last;
  InnerProducts sums = {};
  for (size_t j = 0; j < metric.size(); ++j) {
    if (j % kValuesBetweenPauses == 0) PausableTask::PausePoint();
    const double last_step = metric[j] * (last.to[j] - last.from[j]);
    Direction points;
    Direction steps;
    for (size_t a = 0; a < earlier.size(); ++a) {
      points[a] = metric[j] * (earlier[a]->from[j] - last.from[j]);
      steps[a] = (metric[j] * (earlier[a]->to[j] - earlier[a]->from[j])) - last_step;
    }
    for (size_t a = 0; a < earlier.size(); ++a) {
      AddScaled(points[a], points, sums.points[a]);
      AddScaled(points[a], steps, sums.steps[a]);
    }
    AddScaled(last_step, points, sums.last_step);
  }
  return sums;
}

// H is symmetric under the complete data's information. The metric only approximates that, so the
// estimate of H is symmetrised.
void Extrapolation::FindAxes(const InnerProducts& products) {
  const std::vector<Direction> basis = OrthonormalBasis(products.points);
  axes_.clear();
  if (basis.empty()) return;
  SquareMatrix slope(static_cast<int>(basis.size()));
  for (int i = 0; i < slope.size(); ++i) {
    for (int j = 0; j <= i; ++j) {
      slope[i][j] = slope[j][i] = std::midpoint(BilinearForm(basis[i], products.steps, basis[j]),
                                                BilinearForm(basis[j], products.steps, basis[i]));
    }
  }
  const Eigensystem system = Decompose(slope);
  for (int i = 0; i < slope.size(); ++i) {
    Direction direction = {};
    for (int j = 0; j < slope.size(); ++j) AddScaled(system.vectors[i][j], basis[j], direction);
    axes_.push_back({.direction = direction,
                     .slope = system.values[i],
                     .projection = Dot(direction, products.last_step)});
  }
}

double Extrapolation::Worth(double horizon) const {
  double gain_of_leap = 0;
  double gain_of_step = 0;
  for (const Axis& axis : axes_) {
    gain_of_leap += axis.projection * axis.LeapLength(horizon);
    gain_of_step += axis.projection * axis.projection;
  }
  return gain_of_leap > gain_of_step ? gain_of_leap / gain_of_step : 1;
}

std::vector<double> Extrapolation::Leap(const Model& model, std::span<const double> to,
                                        double horizon) const {
  Direction move = {};
  for (const Axis& axis : axes_) AddScaled(axis.LeapLength(horizon), axis.direction, move);
  const Step& last = history_[0];
  std::vector<double> free(to.size());
  for (size_t age = 1; age < history_.size(); ++age) {
    const std::vector<double>& earlier = history_[age].to;
    for (size_t j = 0; j < free.size(); ++j) free[j] += move[age - 1] * (earlier[j] - last.to[j]);
  }

  std::vector<double> parameters(to.begin(), to.end());
  for (const ParameterBlock& block : model.blocks()) {
    // A block that the last step did not move keeps its exact values.
    if (block.info.is_summary() ||
        std::ranges::equal(block.In(std::span(last.from)), block.In(std::span(last.to))))
      continue;
    const double longest = block.info.manifold().is_logarithmic() ? kMaxLogStep : HUGE_VAL;
    for (int64_t j = block.offset; j < block.offset + block.size; ++j) {
      free[j] =
          last.to[j] + (last.to[j] == last.from[j] ? 0 : std::clamp(free[j], -longest, longest));
    }
    FromFree(block, block.In(std::span(free)), block.In(std::span(parameters)));
  }
  return parameters;
}

}  // namespace emfold
