// The M-step maximises a lower bound on the objective, and so cannot lower the objective itself.
//
// Let t = shape log(x / scale) under the old parameters. The objective at 1 + d times the shape
// needs S(d) = sum w exp((1 + d) t). The second derivative of S is convex, and so lies under its
// chord between d = 0 and d = +-1/2. Integrating the chord twice bounds S from above, and so the
// objective from below. The bound is exact to second order, so near the maximum the step is
// Newton's.
#include "worker/model/families/weibull.h"

#include <algorithm>
#include <cmath>

#include "worker/kernels/elementwise.h"
#include "worker/model/densities/location_scale.h"
#include "worker/model/family_parts/feature_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/continuous.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kShape, kScale };

// 1, t, then S, S' and S'' at 0, S'' at -1/2 and at 1/2.
enum Feature : uint8_t {
  kPresent,
  kExponent,
  kPower,
  kFirstDerivative,
  kSecondDerivative,
  kSecondDerivativeBelow,
  kSecondDerivativeAbove,
  kBaseMeasure,
  kFeatures
};
enum Coefficient : uint8_t { kOldShape = kFeatures, kLogScale };

constexpr double kMaxShapeStep = 0.5;

// Keeps exp(1.5 t) finite. A row past it has a log-density under -1e130.
constexpr double kMaxExponent = 300;

// An upper bound on S(d), for members that share one scale.
double PowerBound(Members members, double d) {
  const double second_derivative = SumOf(members, kSecondDerivative);
  const double rise =
      SumOf(members, d < 0 ? kSecondDerivativeBelow : kSecondDerivativeAbove) - second_derivative;
  return AboveZero(
      SumOf(members, kPower) + (d * SumOf(members, kFirstDerivative)) +
      (d * d * ((second_derivative / 2) + (rise * std::abs(d) / (6 * kMaxShapeStep)))));
}

// The new shape times log(new scale / old scale), if the scale is free.
double BestShift(Members members, double d) {
  return std::log(PowerBound(members, d) / SumOf(members, kPresent));
}

double ObjectiveBound(Members members, double d) {
  const double weight = SumOf(members, kPresent);
  if (weight <= 0) return 0;
  const Member& first = members[0];
  const double shift = first.held.Has(kScale)
                           ? (1 + d) * first.centre[kShape] *
                                 std::log(first.parameters[kScale] / first.centre[kScale])
                           : BestShift(members, d);
  return (weight * (std::log1p(d) - shift)) + (d * SumOf(members, kExponent)) -
         (std::exp(-shift) * PowerBound(members, d));
}

class Weibull final : public FeatureNode, public Continuous {
 public:
  explicit Weibull(NodeConfig& /*config*/)
      : FeatureNode(
            {.features = kFeatures, .statistics = kBaseMeasure, .further_coefficients = 2}) {}

  void Prepare(const double* parameters, double* coefficients) const override {
    coefficients[kPresent] = std::log(parameters[kShape]);
    coefficients[kExponent] = coefficients[kBaseMeasure] = 1;
    coefficients[kPower] = -1;
    coefficients[kOldShape] = parameters[kShape];
    coefficients[kLogScale] = std::log(parameters[kScale]);
  }

  bool Update(const UpdateGroup& group) const override {
    bool floored = false;
    group.ForEachFree(kShape, [&](Members sharing) {
      floored = UpdateShape({.members = sharing, .tied = group.tied}) || floored;
    });
    group.ForEachFree(kScale, [](Members sharing) {
      if (SumOf(sharing, kPresent) <= 0) return;
      const double* old = sharing[0].centre;
      // A starting value for the shape may lie outside the range in which the bound holds.
      const double d = std::clamp((sharing[0].parameters[kShape] / old[kShape]) - 1, -kMaxShapeStep,
                                  kMaxShapeStep);
      SetAll(sharing, kScale,
             AboveZero(old[kScale] * std::exp(BestShift(sharing, d) / ((1 + d) * old[kShape]))));
    });
    return floored;
  }

  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    const double weight = statistics[kPresent];
    gradient[kShape] =
        (weight + statistics[kExponent] - statistics[kFirstDerivative]) / parameters[kShape];
    gradient[kScale] = (statistics[kPower] - weight) * parameters[kShape] / parameters[kScale];
  }

  // These sums cannot be moved exactly, so the rows are assumed to follow the new parameters.
  void Recentre(const Member& member, double* moved) const override {
    if (!std::equal(member.centre, member.centre + 2, member.parameters))
      ExpectStatistics(member.parameters, moved);
  }

  // exp(t) is standard exponential, so the mean of t^n exp(a t) is the nth derivative of Gamma at
  // 1 + a.
  void ExpectStatistics(const double* /*parameters*/, double* statistics) const override {
    const double weight = statistics[kPresent];
    const auto second_derivative = [weight](double x) {
      return weight * std::exp(LogGamma(x)) * (std::pow(Digamma(x), 2) + Trigamma(x));
    };
    statistics[kExponent] = weight * Digamma(1);
    statistics[kPower] = weight;
    statistics[kFirstDerivative] = weight * Digamma(2);
    statistics[kSecondDerivative] = second_derivative(2);
    statistics[kSecondDerivativeBelow] = second_derivative(2 - kMaxShapeStep);
    statistics[kSecondDerivativeAbove] = second_derivative(2 + kMaxShapeStep);
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    const double ratio = std::pow(-std::log(draw.random.Uniform()), 1 / parameters[kShape]);
    draw.Set(Input(), {.number = AboveZero(parameters[kScale] * ratio)});
  }

  // The standard deviation is roughly scale / shape.
  void Guess(const DataProfile& data_profile, double* parameters) const override {
    parameters[kScale] = PositiveMean(data_profile.columns[0]);
    parameters[kShape] =
        std::max(parameters[kScale] / std::sqrt(data_profile.columns[0].Scale()), 0.2);
  }

  std::vector<double> Spread(const double* parameters) const override {
    return {std::pow(parameters[kScale] / parameters[kShape], 2)};
  }
  bool RaiseSpread(std::span<const double> least, double* parameters) const override {
    return LowerTo(std::sqrt(SharpnessAt(parameters[kScale], least[0])), parameters[kShape]);
  }

 private:
  double Mean(const double* parameters, int /*column*/) const override {
    return parameters[kScale] * std::exp(LogGamma(1 + (1 / parameters[kShape])));
  }
  void SharedFeatures(const Block& block, Tile lines) const override {
    kernels::MarkPositives(block.Numbers(Input()).values, block.Derived(Input()), -1, block.rows,
                           {.present = lines[kPresent], .base_measure = lines[kBaseMeasure]});
  }

  void OwnFeatures(const Block& block, const double* coefficients, Tile lines) const override {
    const double* log_x = block.Derived(Input());
    double* root = lines[kPower];
    for (int i = 0; i < block.rows; ++i) {
      const double t = coefficients[kOldShape] * (log_x[i] - coefficients[kLogScale]);
      lines[kExponent][i] = std::isnan(t) ? 0 : std::min(t, kMaxExponent);
      root[i] = std::max(lines[kExponent][i], -kMaxExponent) / 2;
    }
    kernels::Exp(root, block.rows);
    for (int i = 0; i < block.rows; ++i) {
      const double t = lines[kExponent][i];
      const double half_power = root[i] * lines[kPresent][i];
      lines[kPower][i] = half_power * half_power;
      lines[kFirstDerivative][i] = t * lines[kPower][i];
      lines[kSecondDerivative][i] = t * lines[kFirstDerivative][i];
      lines[kSecondDerivativeBelow][i] = t * t * half_power;
      lines[kSecondDerivativeAbove][i] = lines[kSecondDerivative][i] * half_power;
    }
  }

  // Returns whether the variance reached the floor although the column varies.
  static bool UpdateShape(const UpdateGroup& sharing) {
    if (SumOf(sharing.members, kPresent) <= 0) return false;
    const auto bound = [&sharing](double d) {
      double sum = 0;
      sharing.ForEachSet(kScale, [&](Members one_scale) { sum += ObjectiveBound(one_scale, d); });
      return sum;
    };
    const Member& first = sharing.members[0];
    const ColumnSummary& column = first.data_profile->columns[0];
    const double limit = std::sqrt(SharpnessLimit(first.centre[kScale], column));
    const double best =
        first.centre[kShape] * (1 + MaximiseStep(bound, -kMaxShapeStep, kMaxShapeStep));
    SetAll(sharing.members, kShape, std::min(best, limit));
    return best >= limit && !column.is_constant;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "shape",
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .leads_split = true},
          {.name = "scale",
           .role = ParameterRole::kScale,
           .domain = Domain::kPositive,
           .ties_alone = false}};
}

constexpr RegressionForm kForm = {
    .parameters = Parameters, .make = Make<Weibull>, .density = WeibullDensity};

}  // namespace

Family WeibullFamily() {
  return {.name = "weibull",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kCensoredSetting, kGivenSetting, kLagsSetting},
          .relative_cost = 4,
          .admits = AdmitsPositive,
          .derived = {LogOfPositive},
          .support = "a number above 0"};
}

}  // namespace emfold
