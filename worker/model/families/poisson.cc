#include "worker/model/families/poisson.h"

#include <algorithm>
#include <cmath>

#include "worker/kernels/counts.h"
#include "worker/kernels/elementwise.h"
#include "worker/kernels/products.h"
#include "worker/model/densities/poisson_density.h"
#include "worker/model/family_parts/leaf_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/family_parts/zero_truncated.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

// The log-density is linear in these. The first two are the statistics.
enum Feature : uint8_t { kPresent, kCount, kBaseMeasure, kFeatures };

// -log x!
double BaseMeasure(double x) {
  if (std::isnan(x)) return 0;
  return IsCount(x) ? -LogGamma(x + 1) : kImpossible;
}

class Poisson : public NumericNode, public CountDistribution {
 public:
  explicit Poisson(NodeConfig& /*config*/) {}

  Needs needs() const override {
    return {.coefficients = kFeatures, .statistics = 2, .temporary_lines = kFeatures};
  }

  void Prepare(const double* rate, double* coefficients) const override {
    coefficients[kPresent] = -*rate;
    coefficients[kCount] = std::log(*rate);
    coefficients[kBaseMeasure] = 1;
  }

  void Score(const Frame& frame, Tile scores) const override {
    const Tile features = Features(frame);
    std::copy_n(frame.block.Derived(Input()), frame.block.rows, features[kBaseMeasure]);
    const auto rate_of = [&](int c) { return -Coefficients(frame)[c][kPresent]; };
    for (int c = 0; c < scores.lines; ++c) {
      const int first = c;
      while (c < scores.lines && rate_of(c) > 0 && rate_of(c) < kernels::kLargeCount) ++c;
      kernels::AddLinear(features, frame.block.rows, Coefficients(frame).Lines(first, c - first),
                         scores.Lines(first, c - first));
      if (c == scores.lines) return;
      const double rate = rate_of(c);
      for (int i = 0; i < frame.block.rows; ++i) {
        scores[c][i] += features[kPresent][i] > 0 ? CarefulLogPoisson(features[kCount][i], rate)
                                                  : features[kBaseMeasure][i];
      }
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* /*totals*/) const override {
    kernels::AccumulateDots(Features(frame).Lines(0, 2), frame.block.rows, weights,
                            Statistics(frame));
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(0, [](Members sharing) {
      const double weight = SumOf(sharing, kPresent) + PriorWeight(sharing, 0);
      if (weight > 0)
        SetAll(sharing, 0, (SumOf(sharing, kCount) + PriorSum(sharing, 0, 0)) / weight);
    });
    return false;
  }

  void Gradient(const double* statistics, const double* rate, double* gradient) const override {
    if (*rate > 0) *gradient = (statistics[kCount] / *rate) - statistics[kPresent];
  }

  void ExpectStatistics(const double* rate, double* statistics) const override {
    statistics[kCount] = statistics[kPresent] * Mean(rate, 0);
  }

  double Penalty(const double* rate, const Prior& prior) const override {
    const double expected = prior.values[0];
    return prior.Weight(0) *
           (expected > 0 && *rate > 0 ? expected * Deviance(*rate, expected) : *rate);
  }

  void Sample(int copy, Draw& draw) const override {
    draw.Set(Input(), {.number = DrawPoisson(*Parameters(draw, copy), draw.random)});
  }

  void Guess(const DataProfile& data_profile, double* rate) const override {
    *rate = std::max(data_profile.columns[0].mean, 1.0);
  }

  double Mean(const double* rate, int /*column*/) const override { return *rate; }

  double LogOfZero(const double* rate) const override { return -*rate; }
  void AddZeros(double weight, double* statistics) const override { statistics[0] += weight; }
  double RatioOfNext(const double* rate, double x) const override { return *rate / (x + 1); }

 private:
  Tile Features(const Frame& frame) const {
    const Tile features = frame.temporary.Lines(0, kFeatures);
    kernels::MarkCounts(frame.block.Numbers(Input()).values, frame.block.rows,
                        {.present = features[kPresent], .base_measure = features[kBaseMeasure]},
                        features[kCount]);
    return features;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "rate",
           .role = ParameterRole::kLocation,
           .domain = Domain::kNonNegative,
           .takes_prior = true}};
}

constexpr RegressionForm kForm = {
    .parameters = Parameters, .make = MakeCounts<Poisson>, .density = PoissonDensity};

}  // namespace

Family PoissonFamily() {
  return {.name = "poisson",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kExposureSetting, kGivenSetting, kLagsSetting, kZeroTruncatedSetting},
          .is_discrete = true,
          .admits = AdmitsCount,
          .derived = {BaseMeasure},
          .support = "a whole number, 0 or more"};
}

}  // namespace emfold
