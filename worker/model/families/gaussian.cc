#include "worker/model/families/gaussian.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "worker/kernels/centred.h"

namespace emfold {
namespace {

using kernels::kMomentsSize;
using kernels::kParabolaSize;

enum ParameterIndex : uint8_t { kMean, kVariance };

// One column's weighted moments about `centre`.
struct Moments {
  double centre;
  double weight;
  double first;
  double second;

  static Moments Of(const Member& member, int64_t column) {
    const double* sums = member.statistics + (column * kMomentsSize);
    return {.centre = member.centre[column],
            .weight = sums[kernels::kWeight],
            .first = sums[kernels::kFirstMoment],
            .second = sums[kernels::kSecondMoment]};
  }

  double FirstAbout(double point) const { return first - (weight * (point - centre)); }
  double SecondAbout(double point) const {
    return second - ((point - centre) * (first + FirstAbout(point)));
  }
};

class IndependentGaussians final : public Node {
 public:
  IndependentGaussians(int columns, bool spherical)
      : columns_(columns), columns_per_variance_(spherical ? columns : 1) {}

  Needs needs() const override {
    return {.coefficients = columns_ * kParabolaSize, .statistics = columns_ * kMomentsSize};
  }

  void Prepare(const double* parameters, double* coefficients) const override {
    for (int j = 0; j < columns_; ++j, coefficients += kParabolaSize) {
      const double variance = parameters[VarianceOf(j)];
      coefficients[kernels::kCentre] = parameters[j];
      coefficients[kernels::kCurvature] = -0.5 / variance;
      coefficients[kernels::kPeak] = -0.5 * (std::log(2 * std::numbers::pi) + std::log(variance));
    }
  }

  void Score(const Frame& frame, Tile scores) const override {
    for (int j = 0; j < columns_; ++j) {
      kernels::AddParabolas(frame.block.Numbers(Input(j)), Parabolas(frame, j), scores);
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    for (int j = 0; j < columns_; ++j) {
      kernels::AccumulateMoments(frame.block.Numbers(Input(j)), Parabolas(frame, j), weights,
                                 totals, Statistics(frame).Skip(int64_t{j} * kMomentsSize));
    }
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(kMean, [&](Members sharing) {
      for (int j = 0; j < columns_; ++j) UpdateMean(sharing, j);
    });
    bool floored = false;
    group.ForEachFree(kVariance, [&](Members sharing) {
      for (int j = 0; j < columns_; j += static_cast<int>(columns_per_variance_)) {
        floored = UpdateVariance(sharing, j) || floored;
      }
    });
    return floored;
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    for (int j = 0; j < columns_; ++j) {
      std::normal_distribution normal(parameters[j], std::sqrt(parameters[VarianceOf(j)]));
      draw.Set(Input(j), {.number = normal(draw.random)});
    }
  }

  void Guess(const Background& background, double* parameters) const override {
    for (int j = 0; j < columns_; ++j) {
      parameters[j] = background.columns[j].mean;
      parameters[VarianceOf(j)] = background.columns[j].Scale();
    }
  }

  std::vector<double> Spread(const double* parameters) const override {
    std::vector<double> variances(columns_);
    for (int j = 0; j < columns_; ++j) variances[j] = parameters[VarianceOf(j)];
    return variances;
  }

 private:
  int64_t VarianceOf(int column) const { return columns_ + (column / columns_per_variance_); }

  ConstTile Parabolas(const Frame& frame, int64_t column) const {
    return Coefficients(frame).Skip(column * kParabolaSize);
  }

  // Members that share a mean pull on it in proportion to their precisions.
  void UpdateMean(Members sharing, int column) const {
    const double origin = sharing[0].centre[column];
    double pull = 0;
    double weight = 0;
    for (const Member& member : sharing) {
      const Moments moments = Moments::Of(member, column);
      const double precision =
          sharing[0].parameters[VarianceOf(column)] / member.parameters[VarianceOf(column)];
      pull += precision * moments.FirstAbout(origin);
      weight += precision * moments.weight;
    }
    if (weight <= 0) return;
    for (const Member& member : sharing) member.parameters[column] = origin + (pull / weight);
  }

  // Returns whether the variance reached the floor although its columns vary.
  bool UpdateVariance(Members sharing, int first_column) const {
    double scatter = 0;
    double weight = 0;
    double whole_variance = 0;
    for (int j = first_column; j < first_column + columns_per_variance_; ++j) {
      for (const Member& member : sharing) {
        const Moments moments = Moments::Of(member, j);
        scatter += moments.SecondAbout(member.parameters[j]);
        weight += moments.weight;
      }
      whole_variance += sharing[0].background->columns[j].variance;
    }
    if (weight <= 0) return false;
    const double floor =
        kVarianceFloor * (whole_variance > 0
                              ? whole_variance / static_cast<double>(columns_per_variance_)
                              : sharing[0].background->columns[first_column].Scale());
    for (const Member& member : sharing) {
      member.parameters[VarianceOf(first_column)] = std::max(scatter / weight, floor);
    }
    return whole_variance > 0 && scatter / weight <= floor;
  }

  int64_t columns_;
  int64_t columns_per_variance_;
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "mean", .domain = Domain::kReal},
          {.name = "variance", .domain = Domain::kPositive}};
}

}  // namespace

std::unique_ptr<Node> MakeIndependentGaussians(int columns, bool spherical) {
  return std::make_unique<IndependentGaussians>(columns, spherical);
}

Family GaussianFamily() {
  return {.name = "gaussian",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = [](Blueprint&) { return MakeIndependentGaussians(1, /*spherical=*/false); },
          .support = "a number whose squared distance from the mean is finite"};
}

}  // namespace emfold
