#include "worker/model/family_parts/independent_gaussians.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "worker/model/math/special_functions.h"

namespace emfold {
namespace {

using kernels::kMomentsSize;
using kernels::kParabolaSize;

enum ParameterIndex : uint8_t { kMean, kVariance };

ColumnMoments MomentsOf(const Member& member, int column) {
  return ColumnMoments::Of(member.statistics, column, member.centre[column]);
}

// The prior's rows all lie at its mean. They add to the scatter, but not to its divisor.
double PriorScatter(const double* means, const Prior& prior, int column) {
  const double rows = prior.Weight(kMean);
  return rows > 0 ? rows * std::pow(means[column] - prior.values[column], 2) : 0;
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

void IndependentGaussians::Gradient(const double* statistics, const double* parameters,
                                    double* gradient) const {
  for (int j = 0; j < columns_; ++j) {
    const ColumnMoments moments = ColumnMoments::Of(statistics, j, parameters[j]);
    const double variance = parameters[VarianceOf(j)];
    gradient[j] = moments.first / variance;
    gradient[VarianceOf(j)] += ((moments.second / variance) - moments.weight) / (2 * variance);
  }
}

void IndependentGaussians::Recentre(const Member& member, double* moved) const {
  for (int j = 0; j < columns_; ++j)
    MomentsOf(member, j).WriteAbout(member.parameters[j], j, moved);
}

void IndependentGaussians::ExpectStatistics(const double* parameters, double* statistics) const {
  for (int j = 0; j < columns_; ++j, statistics += kMomentsSize) {
    statistics[kernels::kFirstMoment] = 0;
    statistics[kernels::kSecondMoment] = statistics[kernels::kWeight] * parameters[VarianceOf(j)];
  }
}

double IndependentGaussians::Penalty(const double* parameters, const Prior& prior) const {
  const double rows = prior.Weight(kVariance);
  double twice = 0;
  for (int j = 0; j < columns_; ++j) {
    const double variance = parameters[VarianceOf(j)];
    twice += PriorScatter(parameters, prior, j) / variance;
    if (rows > 0) twice += rows * Deviance(prior.values[VarianceOf(j)], variance);
  }
  return twice / 2;
}

void IndependentGaussians::Sample(int copy, Draw& draw) const {
  const double* parameters = Parameters(draw, copy);
  for (int j = 0; j < columns_; ++j) {
    std::normal_distribution normal(parameters[j], std::sqrt(parameters[VarianceOf(j)]));
    draw.Set(Input(j), {.number = normal(draw.random)});
  }
}

void IndependentGaussians::Guess(const DataProfile& data_profile, double* parameters) const {
  for (int j = 0; j < columns_; ++j) {
    parameters[j] = data_profile.columns[j].mean;
    parameters[VarianceOf(j)] = data_profile.columns[j].Scale();
  }
}

std::vector<double> IndependentGaussians::Spread(const double* parameters) const {
  std::vector<double> variances(columns_);
  for (int j = 0; j < columns_; ++j) variances[j] = parameters[VarianceOf(j)];
  return variances;
}

bool IndependentGaussians::RaiseSpread(std::span<const double> least, double* parameters) const {
  bool has_changed = false;
  for (int j = 0; j < columns_; j += columns_per_variance_) {
    const double variance = std::ranges::min(least.subspan(j, columns_per_variance_));
    has_changed = RaiseTo(variance, parameters[VarianceOf(j)]) || has_changed;
  }
  return has_changed;
}

double IndependentGaussians::WeightOfVariance(const double* statistics, int value) const {
  double sum = 0;
  for (int j = value; j < value + columns_per_variance_; ++j)
    sum += ColumnMoments::Of(statistics, j, /*centre=*/0).weight;
  return sum / columns_per_variance_;
}

kernels::Cells IndependentGaussians::Values(const Block& block, int column) const {
  return block.Numbers(Input(column));
}

ColumnSummary IndependentGaussians::OverallSummary(const DataProfile& data_profile,
                                                   int column) const {
  return data_profile.columns[column];
}

ConstTile IndependentGaussians::Parabolas(const Frame& frame, int64_t column) const {
  return Coefficients(frame).Skip(column * kParabolaSize);
}

// Members that share a mean are weighted by their precisions.
void IndependentGaussians::UpdateMean(Members sharing, int column) const {
  const double origin = sharing[0].centre[column];
  double weighted_sum = 0;
  double weight = 0;
  for (const Member& member : sharing) {
    const ColumnMoments moments = MomentsOf(member, column);
    const double precision =
        sharing[0].parameters[VarianceOf(column)] / member.parameters[VarianceOf(column)];
    weighted_sum += precision * moments.FirstAbout(origin);
    weight += precision * moments.weight;
    if (const double prior_rows = member.prior->Weight(kMean); prior_rows > 0) {
      weighted_sum += precision * prior_rows * (member.prior->values[column] - origin);
      weight += precision * prior_rows;
    }
  }
  if (weight <= 0) return;
  for (const Member& member : sharing) member.parameters[column] = origin + (weighted_sum / weight);
}

// Returns whether the variance reached the floor although its columns vary.
bool IndependentGaussians::UpdateVariance(Members sharing, int first_column) const {
  const DataProfile& data_profile = *sharing[0].data_profile;
  double scatter = 0;
  double weight = 0;
  double overall_variance = 0;
  for (int j = first_column; j < first_column + columns_per_variance_; ++j) {
    for (const Member& member : sharing) {
      const ColumnMoments moments = MomentsOf(member, j);
      scatter += moments.SecondAbout(member.parameters[j]) +
                 PriorScatter(member.parameters, *member.prior, j);
      weight += moments.weight;
    }
    scatter += PriorSum(sharing, kVariance, VarianceOf(j));
    weight += PriorWeight(sharing, kVariance);
    overall_variance += OverallSummary(data_profile, j).variance / columns_per_variance_;
  }
  if (weight <= 0) return false;
  const double floor =
      kVarianceFloor * (overall_variance > 0 ? overall_variance
                                             : OverallSummary(data_profile, first_column).Scale());
  const bool floored = SetVariance(sharing, VarianceOf(first_column), scatter / weight, floor);
  return floored && overall_variance > 0;
}

}  // namespace emfold
