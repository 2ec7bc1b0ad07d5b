#include "worker/model/families/exponential.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "worker/model/densities/exponential_density.h"
#include "worker/model/family_parts/feature_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/continuous.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

enum Feature : uint8_t { kPresent, kValue, kBaseMeasure, kFeatures };

class Exponential final : public FeatureNode, public Continuous {
 public:
  explicit Exponential(NodeConfig& /*config*/)
      : FeatureNode({.features = kFeatures, .statistics = 2}) {}

  void Prepare(const double* rate, double* factors) const override {
    factors[kPresent] = std::log(*rate);
    factors[kValue] = -*rate;
    factors[kBaseMeasure] = 1;
  }

  bool Update(const UpdateGroup& group) const override {
    bool floored = false;
    group.ForEachFree(0, [&floored](Members sharing) {
      const double weight = SumOf(sharing, kPresent) + PriorWeight(sharing, 0);
      if (weight <= 0) return;
      double mean = SumOf(sharing, kValue) / weight;
      for (const Member& member : sharing) {
        if (member.prior->Weight(0) > 0)
          mean += member.prior->Weight(0) / weight / member.prior->values[0];
      }
      const ColumnSummary& column = sharing[0].data_profile->columns[0];
      // Only exact zeros can collapse it, so the floor is far below the usual one.
      const double least_mean = kVarianceFloor * std::sqrt(column.Scale());
      SetAll(sharing, 0, 1 / std::max(mean, least_mean));
      floored = floored || (mean <= least_mean && !column.is_constant);
    });
    return floored;
  }

  double Penalty(const double* rate, const Prior& prior) const override {
    return prior.Weight(0) > 0 ? prior.Weight(0) * Deviance(*rate, prior.values[0]) : 0;
  }

  void Gradient(const double* statistics, const double* rate, double* gradient) const override {
    *gradient = (statistics[kPresent] / *rate) - statistics[kValue];
  }

  void ExpectStatistics(const double* rate, double* statistics) const override {
    statistics[kValue] = statistics[kPresent] / *rate;
  }

  void Sample(int copy, Draw& draw) const override {
    draw.Set(Input(), {.number = -std::log(draw.random.Uniform()) / *Parameters(draw, copy)});
  }

  void Guess(const DataProfile& data_profile, double* rate) const override {
    *rate = 1 / PositiveMean(data_profile.columns[0]);
  }

  std::vector<double> Spread(const double* rate) const override { return {1 / (*rate * *rate)}; }
  // Its peak is 1 / sd, where a normal's is 1 / (sqrt(2 pi) sd).
  double SpreadPerVariance(const double* /*rate*/) const override { return 2 * std::numbers::pi; }
  bool RaiseSpread(std::span<const double> least, double* rate) const override {
    return LowerTo(1 / std::sqrt(least[0]), *rate);
  }

 private:
  double Mean(const double* rate, int /*column*/) const override { return 1 / *rate; }
  void SharedFeatures(const Block& block, Tile lines) const override {
    const double* x = block.Numbers(Input()).values;
    for (int i = 0; i < block.rows; ++i) {
      lines[kPresent][i] = x[i] >= 0 ? 1 : 0;
      lines[kValue][i] = x[i] >= 0 ? x[i] : 0;
      lines[kBaseMeasure][i] = x[i] < 0 ? kImpossible : 0;
    }
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "rate",
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .leads_split = true,
           .takes_prior = true}};
}

constexpr RegressionForm kForm = {
    .parameters = Parameters, .make = Make<Exponential>, .density = ExponentialDensity};

}  // namespace

Family ExponentialFamily() {
  return {.name = "exponential",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kCensoredSetting, kGivenSetting, kLagsSetting},
          .admits = [](double x, const v1::ModelSpec&) { return x >= 0; },
          .support = "a number, 0 or more"};
}

}  // namespace emfold
