#include "worker/model/mstep/gradient.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/model/math/linear_algebra.h"
#include "worker/model/node/estimable.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

// Relative to a value's scale. It leaves an error of about 1e-12 in a difference of the fourth
// order.
constexpr double kStep = 1e-3;

// For each value, a change over which the penalty is smooth and that stays in the domain.
std::vector<double> ScalesOf(const ParameterInfo& info, std::span<const double> values) {
  std::vector<double> scales(values.begin(), values.end());
  if (info.domain == Domain::kPositive || info.domain == Domain::kNonNegative) return scales;
  const int size = info.width();
  const std::optional<SquareMatrix> factor = info.domain == Domain::kCovariance
                                                 ? Cholesky(SquareMatrix(size, values.data()))
                                                 : std::nullopt;
  if (!factor) {
    // The penalty is quadratic in a real number, so any step serves.
    for (double& scale : scales) scale = 1 + std::abs(scale);
    return scales;
  }
  const SquareMatrix precision = Gram(InverseOfLower(*factor));
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j)
      scales[(int64_t{i} * size) + j] = 1 / std::sqrt(precision[i][i] * precision[j][j]);
  }
  return scales;
}

// A penalty reads no data, so central differences are cheap, and spare each family a formula.
void SubtractPenaltyOfFamily(const Unit& unit, const ParameterBlock& block,
                             std::span<const double> parameters, std::span<double> gradient) {
  const double* own = unit.Parameters(parameters.data());
  const std::span<const double> values = block.In(parameters);
  const int64_t first = values.data() - own;
  const int64_t width = block.info.width();
  const std::vector<double> scales = ScalesOf(block.info, values);
  for (int64_t j = 0; j < block.size; ++j) {
    PausableTask::PausePoint();
    const double step = kStep * scales[j];
    if (step == 0) continue;
    // A covariance must stay symmetric.
    const int64_t twin =
        block.info.domain == Domain::kCovariance ? (j % width * width) + (j / width) : j;
    const auto penalty_at = [&](double steps) {
      std::vector<double> moved(own, own + unit.node->place().parameters.size);
      moved[first + j] += steps * step / 2;
      moved[first + twin] += steps * step / 2;
      return unit.node->estimable()->Penalty(moved.data(), unit.prior);
    };
    gradient[j] -=
        ((8 * (penalty_at(1) - penalty_at(-1))) - (penalty_at(2) - penalty_at(-2))) / (12 * step);
  }
}

// The prior's rows count like those of the data.
void AddPriorRows(const ParameterInfo& info, double rows, const double* modes,
                  std::span<const double> probabilities, std::span<double> gradient) {
  for (size_t j = 0; j < probabilities.size(); ++j) {
    if (info.domain != Domain::kSimplex) {
      gradient[j] += rows * ProbabilityGradient(probabilities[j], modes[j], 1 - modes[j]);
    } else if (probabilities[j] > 0) {
      gradient[j] += rows * modes[j] / probabilities[j];
    }
  }
}

void SubtractPenalty(const Unit& unit, std::span<const double> parameters,
                     std::span<double> gradient) {
  for (int p = 0; p < std::ssize(unit.blocks); ++p) {
    const ParameterBlock& block = unit.blocks[p];
    if (block.info.is_summary()) continue;
    if (block.info.holds_probabilities()) {
      const double* modes = unit.prior.values.data() + (block.offset - unit.blocks[0].offset);
      AddPriorRows(block.info, unit.prior.Weight(p), modes, block.In(parameters),
                   block.In(gradient));
    } else {
      SubtractPenaltyOfFamily(unit, block, parameters, block.In(gradient));
    }
  }
}

void SumTied(const Model& model, const UnitGroup& group, std::span<double> gradient) {
  const Unit& first = model.units()[group.units[0]];
  for (int p = 0; p < std::ssize(first.blocks); ++p) {
    if (!group.tied.Has(p)) continue;
    const std::span<double> sums = first.blocks[p].In(gradient);
    const auto is_shared = [&](const ParameterBlock& block) {
      return block.info.name == first.blocks[p].info.name;
    };
    for (const int other : std::span(group.units).subspan(1)) {
      const std::span<double> own =
          std::ranges::find_if(model.units()[other].blocks, is_shared)->In(gradient);
      for (size_t j = 0; j < sums.size(); ++j) sums[j] += std::exchange(own[j], 0.0);
    }
  }
}

}  // namespace

std::vector<double> ObjectiveGradient(const Model& model, std::span<const double> statistics,
                                      std::span<const double> parameters) {
  std::vector<double> gradient(parameters.size());
  for (const Unit& unit : model.units()) {
    const Estimable* estimable = unit.node->estimable();
    if (estimable == nullptr) continue;
    PausableTask::PausePoint();
    estimable->Gradient(unit.Statistics(statistics.data()), unit.Parameters(parameters.data()),
                        unit.Parameters(gradient.data()));
    if (!unit.prior.weights.empty()) SubtractPenalty(unit, parameters, gradient);
  }
  for (const UnitGroup& group : model.groups()) SumTied(model, group, gradient);
  for (const ParameterBlock& block : model.blocks()) {
    if (block.is_fixed) std::ranges::fill(block.In(std::span(gradient)), 0.0);
  }
  return gradient;
}

}  // namespace emfold
