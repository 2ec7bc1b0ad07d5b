// With u = x / mean - 1 and q = (x - mean)^2 / (mean x), the log-density is
//   log(shape / 2 pi) / 2 - shape q / (2 mean) - 1.5 log x.
#include "worker/model/families/inverse_gaussian.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "worker/kernels/elementwise.h"
#include "worker/model/densities/inverse_gaussian_density.h"
#include "worker/model/family_parts/feature_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/node/continuous.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kMean, kShape };
enum Feature : uint8_t { kPresent, kRelativeGap, kDeviance, kBaseMeasure, kFeatures };
constexpr int kCentre = kFeatures;

// A feature must stay finite, or a weight of 0 would turn it into NaN.
constexpr double kMaxFeature = 1e200;

// The sum of (x - mean)^2 / (mean^2 x) about the member's new mean, from the sums about its centre.
double ScaledDeviance(const Member& member) {
  const double mean = member.parameters[kMean];
  const double shift = (mean - member.centre[kMean]) / member.centre[kMean];
  const double gaps = member.statistics[kRelativeGap];
  const double ratio = mean / member.centre[kMean];
  return ((ratio * member.statistics[kDeviance]) - (shift * gaps) -
          (shift * (gaps - (shift * member.statistics[kPresent])) / ratio)) /
         mean;
}

class InverseGaussian final : public FeatureNode, public Continuous {
 public:
  explicit InverseGaussian(NodeConfig& /*config*/)
      : FeatureNode({.features = kFeatures, .statistics = 3, .further_coefficients = 1}) {}

  void Prepare(const double* parameters, double* coefficients) const override {
    coefficients[kPresent] = 0.5 * std::log(parameters[kShape] / (2 * std::numbers::pi));
    coefficients[kRelativeGap] = 0;
    coefficients[kDeviance] = -0.5 * parameters[kShape] / parameters[kMean];
    coefficients[kBaseMeasure] = 1;
    coefficients[kCentre] = parameters[kMean];
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(kMean, UpdateMean);
    bool floored = false;
    group.ForEachFree(kShape, [&floored](Members sharing) {
      const double weight = SumOf(sharing, kPresent);
      if (weight <= 0) return;
      double deviance = 0;
      for (const Member& member : sharing) deviance += ScaledDeviance(member) / weight;
      const double mean = sharing[0].parameters[kMean];
      const ColumnSummary& column = sharing[0].data_profile->columns[0];
      const double least = 1 / (mean * SharpnessLimit(mean, column));
      SetAll(sharing, kShape, 1 / std::max(deviance, least));
      floored = floored || (deviance <= least && !column.is_constant);
    });
    return floored;
  }

  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    const double mean = parameters[kMean];
    gradient[kMean] = parameters[kShape] / mean * statistics[kRelativeGap] / mean;
    gradient[kShape] =
        ((statistics[kPresent] / parameters[kShape]) - (statistics[kDeviance] / mean)) / 2;
  }

  void Recentre(const Member& member, double* moved) const override {
    const double centre = member.centre[kMean];
    const double mean = member.parameters[kMean];
    moved[kRelativeGap] = ((centre * member.statistics[kRelativeGap]) +
                           ((centre - mean) * member.statistics[kPresent])) /
                          mean;
    moved[kDeviance] = ScaledDeviance(member) * mean;
  }

  void ExpectStatistics(const double* parameters, double* statistics) const override {
    statistics[kRelativeGap] = 0;
    statistics[kDeviance] = statistics[kPresent] * parameters[kMean] / parameters[kShape];
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    draw.Set(Input(),
             {.number = DrawInverseGaussian(parameters[kMean], parameters[kShape], draw.random)});
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    parameters[kMean] = parameters[kShape] = PositiveMean(data_profile.columns[0]);
  }

  double Mean(const double* parameters, int /*column*/) const override { return parameters[kMean]; }
  std::vector<double> Spread(const double* parameters) const override {
    return {parameters[kMean] / parameters[kShape] * parameters[kMean] * parameters[kMean]};
  }
  bool RaiseSpread(std::span<const double> least, double* parameters) const override {
    return LowerTo(parameters[kMean] * SharpnessAt(parameters[kMean], least[0]),
                   parameters[kShape]);
  }

 private:
  void SharedFeatures(const Block& block, Tile lines) const override {
    kernels::MarkPositives(block.Numbers(Input()).values, block.Derived(Input()), -1.5, block.rows,
                           {.present = lines[kPresent], .base_measure = lines[kBaseMeasure]});
  }

  void OwnFeatures(const Block& block, const double* coefficients, Tile lines) const override {
    const double* x = block.Numbers(Input()).values;
    const double mean = coefficients[kCentre];
    for (int i = 0; i < block.rows; ++i) {
      const double cell = x[i] > 0 ? x[i] : mean;
      const double gap = std::min((cell - mean) / mean, kMaxFeature);
      lines[kRelativeGap][i] = gap;
      lines[kDeviance][i] = std::min(gap * ((cell - mean) / cell), kMaxFeature);
    }
  }

  // Members that share a mean are weighted by their shapes.
  static void UpdateMean(Members sharing) {
    double sum = 0;
    double weight = 0;
    const double origin = sharing[0].centre[kMean];
    for (const Member& member : sharing) {
      const double relative_shape = member.parameters[kShape] / sharing[0].parameters[kShape];
      const double centre = member.centre[kMean];
      sum += relative_shape * ((centre * member.statistics[kRelativeGap]) +
                               ((centre - origin) * member.statistics[kPresent]));
      weight += relative_shape * member.statistics[kPresent];
    }
    // Rows far below the centre all round to a gap of -1; the next step starts nearer.
    if (weight > 0) SetAll(sharing, kMean, std::max(origin + (sum / weight), 1e-12 * origin));
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "mean", .role = ParameterRole::kLocation, .domain = Domain::kPositive},
          {.name = "shape", .role = ParameterRole::kSpread, .domain = Domain::kPositive}};
}

constexpr RegressionForm kForm = {
    .parameters = Parameters, .make = Make<InverseGaussian>, .density = InverseGaussianDensity};

}  // namespace

Family InverseGaussianFamily() {
  return {.name = "inverse_gaussian",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kCensoredSetting},
          .admits = AdmitsPositive,
          .derived = {LogOfPositive},
          .support = "a number above 0"};
}

}  // namespace emfold
