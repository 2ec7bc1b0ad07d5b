#include "worker/model/families/lognormal.h"

#include <cmath>

#include "worker/model/densities/location_scale.h"
#include "worker/model/family_parts/independent_gaussians.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/node/calibrated.h"
#include "worker/model/predictors/normal_regression.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kMeanLog, kVarianceLog };

class Lognormal final : public IndependentGaussians, public Calibrated {
 public:
  explicit Lognormal(NodeConfig& /*config*/) : IndependentGaussians(1, /*spherical=*/false) {}

  void Score(const Frame& frame, Tile scores) const override {
    IndependentGaussians::Score(frame, scores);
    const double* x = frame.block.Numbers(Input()).values;
    const double* log_x = frame.block.Derived(Input());
    for (int c = 0; c < scores.lines; ++c) {
      for (int i = 0; i < frame.block.rows; ++i) {
        if (x[i] > 0) scores[c][i] -= log_x[i];
        if (x[i] <= 0) scores[c][i] = kImpossible;
      }
    }
  }

  void Sample(int copy, Draw& draw) const override {
    IndependentGaussians::Sample(copy, draw);
    draw.Set(Input(), {.number = AboveZero(std::exp(draw.Recall(Input())))});
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    parameters[kMeanLog] = std::log(PositiveMean(data_profile.columns[0]));
    parameters[kVarianceLog] = 1;
  }

  // One pass gives the exact moments of the logs.
  bool Refine(const Member& /*pooled*/, DataProfile& /*data_profile*/) const override {
    return false;
  }

  // The variance of all the logs.
  std::vector<double> Survey(const Member& pooled,
                             std::vector<std::string>& /*warnings*/) const override {
    const auto logs = ColumnMoments::Of(pooled.statistics, 0, pooled.centre[kMeanLog]);
    if (logs.weight <= 0) return {0};
    return {logs.SecondAbout(logs.centre + (logs.first / logs.weight)) / logs.weight};
  }

  // Its spread is the variance of the logs, so it is comparable only with that of other lognormals.
  bool SpreadIsOnOwnScale() const override { return true; }
  double SpreadPerVariance(const double* parameters) const override {
    return std::exp(-2 * parameters[kMeanLog]);
  }

 private:
  double Mean(const double* parameters, int /*column*/) const override {
    return std::exp(parameters[kMeanLog] + (parameters[kVarianceLog] / 2));
  }
  kernels::Cells Values(const Block& block, int /*column*/) const override {
    return {.values = block.Derived(Input()), .rows = block.rows, .may_be_missing = true};
  }

  ColumnSummary OverallSummary(const DataProfile& data_profile, int /*column*/) const override {
    if (data_profile.columns[0].is_constant || data_profile.survey[0] <= 0)
      return {.is_constant = true};
    return {.variance = data_profile.survey[0]};
  }
};

std::vector<ParameterInfo> PlainParameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "mean_log",
           .role = ParameterRole::kLocation,
           .domain = Domain::kReal,
           .takes_prior = true},
          {.name = "variance_log",
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .takes_prior = true}};
}

constexpr RegressionForm kForm = {
    .parameters = PlainParameters, .make = Make<Lognormal>, .density = LognormalDensity};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  return IsNormalRegression(spec) ? NormalRegressionParameters(spec, PlainParameters(spec))
                                  : ParametersOfForm(kForm, spec);
}

std::unique_ptr<Node> MakeNode(NodeConfig& config) {
  const v1::ModelSpec& spec = config.spec();
  return IsNormalRegression(spec)
             ? MakeNormalRegression(spec, PlainParameters(spec), NormalScale::kLogs)
             : MakeNodeOfForm(kForm, config);
}

}  // namespace

Family LognormalFamily() {
  return {.name = "lognormal",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = MakeNode,
          .settings = {kRidgeSetting, kGivenSetting, kLagsSetting, kCensoredSetting},
          .admits = AdmitsPositive,
          .derived = {LogOfPositive},
          .support = "a number above 0"};
}

}  // namespace emfold
