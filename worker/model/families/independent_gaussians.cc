#include "worker/model/families/independent_gaussians.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace emfold {
namespace {

using kernels::kMomentsSize;
using kernels::kParabolaSize;

enum ParameterIndex : uint8_t { kMean, kVariance };

ColumnMoments MomentsOf(const Member& member, int column) {
  return ColumnMoments::Of(member.statistics, column, member.centre[column]);
}

}  // namespace

Node::Needs IndependentGaussians::needs() const {
  return {.coefficients = int64_t{columns_} * kParabolaSize,
          .statistics = int64_t{columns_} * kMomentsSize};
}

void IndependentGaussians::Prepare(const double* parameters, double* coefficients) const {
  for (int j = 0; j < columns_; ++j, coefficients += kParabolaSize) {
    const double variance = parameters[VarianceOf(j)];
    coefficients[kernels::kCentre] = parameters[j];
    coefficients[kernels::kCurvature] = -0.5 / variance;
    coefficients[kernels::kPeak] = -0.5 * (std::log(2 * std::numbers::pi) + std::log(variance));
  }
}

void IndependentGaussians::Score(const Frame& frame, Tile scores) const {
  for (int j = 0; j < columns_; ++j) {
    kernels::AddParabolas(Values(frame.block, j), Parabolas(frame, j), scores);
  }
}

void IndependentGaussians::Accumulate(const Frame& frame, ConstTile weights,
                                      const double* totals) const {
  for (int j = 0; j < columns_; ++j) {
    kernels::AccumulateMoments(Values(frame.block, j), Parabolas(frame, j), weights, totals,
                               Statistics(frame).Skip(int64_t{j} * kMomentsSize));
  }
}

bool IndependentGaussians::Update(const UpdateGroup& group) const {
  group.ForEachFree(kMean, [&](Members sharing) {
    for (int j = 0; j < columns_; ++j) UpdateMean(sharing, j);
  });
  bool floored = false;
  group.ForEachFree(kVariance, [&](Members sharing) {
    for (int j = 0; j < columns_; j += columns_per_variance_) {
      floored = UpdateVariance(sharing, j) || floored;
    }
  });
  return floored;
}

void IndependentGaussians::Sample(int copy, Draw& draw) const {
  const double* parameters = Parameters(draw, copy);
  for (int j = 0; j < columns_; ++j) {
    std::normal_distribution normal(parameters[j], std::sqrt(parameters[VarianceOf(j)]));
    draw.Set(Input(j), {.number = normal(draw.random)});
  }
}

void IndependentGaussians::Guess(const Background& background, double* parameters) const {
  for (int j = 0; j < columns_; ++j) {
    parameters[j] = background.columns[j].mean;
    parameters[VarianceOf(j)] = background.columns[j].Scale();
  }
}

std::vector<double> IndependentGaussians::Spread(const double* parameters) const {
  std::vector<double> variances(columns_);
  for (int j = 0; j < columns_; ++j) variances[j] = parameters[VarianceOf(j)];
  return variances;
}

kernels::Cells IndependentGaussians::Values(const Block& block, int column) const {
  return block.Numbers(Input(column));
}

ColumnSummary IndependentGaussians::Whole(const Background& background, int column) const {
  return background.columns[column];
}

ConstTile IndependentGaussians::Parabolas(const Frame& frame, int64_t column) const {
  return Coefficients(frame).Skip(column * kParabolaSize);
}

// Members that share a mean pull on it in proportion to their precisions.
void IndependentGaussians::UpdateMean(Members sharing, int column) const {
  const double origin = sharing[0].centre[column];
  double pull = 0;
  double weight = 0;
  for (const Member& member : sharing) {
    const ColumnMoments moments = MomentsOf(member, column);
    const double precision =
        sharing[0].parameters[VarianceOf(column)] / member.parameters[VarianceOf(column)];
    pull += precision * moments.FirstAbout(origin);
    weight += precision * moments.weight;
  }
  if (weight <= 0) return;
  for (const Member& member : sharing) member.parameters[column] = origin + (pull / weight);
}

// Returns whether the variance reached the floor although its columns vary.
bool IndependentGaussians::UpdateVariance(Members sharing, int first_column) const {
  const Background& background = *sharing[0].background;
  double scatter = 0;
  double weight = 0;
  double whole_variance = 0;
  for (int j = first_column; j < first_column + columns_per_variance_; ++j) {
    for (const Member& member : sharing) {
      const ColumnMoments moments = MomentsOf(member, j);
      scatter += moments.SecondAbout(member.parameters[j]);
      weight += moments.weight;
    }
    whole_variance += Whole(background, j).variance / columns_per_variance_;
  }
  if (weight <= 0) return false;
  const double floor =
      kVarianceFloor *
      (whole_variance > 0 ? whole_variance : Whole(background, first_column).Scale());
  for (const Member& member : sharing) {
    member.parameters[VarianceOf(first_column)] = std::max(scatter / weight, floor);
  }
  return whole_variance > 0 && scatter / weight <= floor;
}

}  // namespace emfold
