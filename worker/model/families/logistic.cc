// The log-density is -log(scale) - 2 log(2 cosh(z / 2)). Its second term is convex in z^2, so it
// lies above its tangent at the old z. That tangent is -u z^2 / 2 plus a constant, where
// u = tanh(z / 2) / z is the curvature. The bound is thus a normal log-density in which each row
// has the scaled weight w u, and maximising it cannot lower the likelihood.
#include "worker/model/families/logistic.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "worker/kernels/elementwise.h"
#include "worker/kernels/products.h"
#include "worker/model/densities/location_scale.h"
#include "worker/model/family_parts/independent_gaussians.h"
#include "worker/model/family_parts/leaf_node.h"
#include "worker/model/node/continuous.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

using std::numbers::pi;

enum ParameterIndex : uint8_t { kLocation, kScale };
// The coefficients are the parameters, and then this.
enum Coefficient : uint8_t { kLogScale = kScale + 1, kCoefficients };
// The sums of 1, u, u d and u d^2, where d = x - location.
enum Statistic : uint8_t { kWeight, kScaledWeight, kFirstMoment, kSecondMoment, kStatistics };

// The variance at a scale of 1.
constexpr double kStandardVariance = pi * pi / 3;
// The expected value of u, which is 7 zeta(3) / (2 pi^2).
constexpr double kMeanCurvature = 0.42627839881750579;

// u, from |z| and exp(-|z|). Near 0 the difference would cancel, and a series takes over.
double CurvatureAt(double distance, double decay) {
  return distance < 1e-3 ? 0.5 - (distance * distance / 24)
                         : (1 - decay) / ((1 + decay) * distance);
}

ColumnMoments MomentsOf(const Member& member) {
  return ColumnMoments::Of(member.statistics + kScaledWeight, 0, member.centre[kLocation]);
}

class Logistic final : public NumericNode, public Continuous {
 public:
  explicit Logistic(NodeConfig& /*config*/) {}

  // There is a line for each statistic's terms, and one for the decays.
  Needs needs() const override {
    return {.coefficients = kCoefficients,
            .statistics = kStatistics,
            .temporary_lines = kStatistics + 1};
  }

  void Prepare(const double* parameters, double* coefficients) const override {
    std::copy_n(parameters, 2, coefficients);
    coefficients[kLogScale] = std::log(parameters[kScale]);
  }

  void Score(const Frame& frame, Tile scores) const override {
    const double* x = frame.block.Numbers(Input()).values;
    for (int c = 0; c < scores.lines; ++c) {
      const double* own = Coefficients(frame)[c];
      double* logs = Decays(frame, x, own);
      kernels::Log1p(logs, frame.block.rows);
      for (int i = 0; i < frame.block.rows; ++i) {
        if (!std::isnan(x[i]))
          scores[c][i] -= own[kLogScale] + DistanceOf(x[i], own) + (2 * logs[i]);
      }
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* /*totals*/) const override {
    const double* x = frame.block.Numbers(Input()).values;
    const Tile terms = frame.temporary.Lines(0, kStatistics);
    for (int c = 0; c < weights.lines; ++c) {
      const double* own = Coefficients(frame)[c];
      const double* decays = Decays(frame, x, own);
      for (int i = 0; i < frame.block.rows; ++i) {
        const bool counts = weights[c][i] > 0 && !std::isnan(x[i]);
        const double gap = counts ? x[i] - own[kLocation] : 0;
        terms[kWeight][i] = counts ? 1 : 0;
        terms[kScaledWeight][i] = counts ? CurvatureAt(DistanceOf(x[i], own), decays[i]) : 0;
        terms[kFirstMoment][i] = terms[kScaledWeight][i] * gap;
        terms[kSecondMoment][i] = terms[kFirstMoment][i] * gap;
      }
      kernels::AccumulateDots(terms, frame.block.rows, weights.Lines(c, 1),
                              Statistics(frame).Lines(c, 1));
    }
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    parameters[kLocation] = data_profile.columns[0].mean;
    parameters[kScale] = std::sqrt(data_profile.columns[0].Scale() / kStandardVariance);
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(kLocation, UpdateLocation);
    bool floored = false;
    group.ForEachFree(kScale, [&](Members sharing) { floored = UpdateScale(sharing) || floored; });
    return floored;
  }

  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    const double scale = parameters[kScale];
    gradient[kLocation] = statistics[kFirstMoment] / scale / scale;
    gradient[kScale] = ((statistics[kSecondMoment] / scale / scale) - statistics[kWeight]) / scale;
  }

  void ExpectStatistics(const double* parameters, double* statistics) const override {
    statistics[kScaledWeight] = statistics[kWeight] * kMeanCurvature;
    statistics[kFirstMoment] = 0;
    statistics[kSecondMoment] = statistics[kWeight] * parameters[kScale] * parameters[kScale];
  }

  // Each row keeps its curvature, so the moved statistics still give a lower bound.
  void Recentre(const Member& member, double* moved) const override {
    MomentsOf(member).WriteAbout(member.parameters[kLocation], 0, moved + kScaledWeight);
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    const double share = draw.random.Uniform();
    const double z = std::log(share) - std::log1p(-share);
    draw.Set(Input(), {.number = parameters[kLocation] + (parameters[kScale] * z)});
  }

  double Mean(const double* parameters, int /*column*/) const override {
    return parameters[kLocation];
  }
  std::vector<double> Spread(const double* parameters) const override {
    return {kStandardVariance * parameters[kScale] * parameters[kScale]};
  }
  bool RaiseSpread(std::span<const double> least, double* parameters) const override {
    return RaiseTo(std::sqrt(least[0] / kStandardVariance), parameters[kScale]);
  }
  // Its peak is 1 / (4 scale), where a normal's is 1 / sqrt(2 pi variance).
  double SpreadPerVariance(const double* /*parameters*/) const override {
    return kStandardVariance * pi / 8;
  }

 private:
  // |z|.
  static double DistanceOf(double x, const double* coefficients) {
    return std::abs(x - coefficients[kLocation]) / coefficients[kScale];
  }

  // Fills a line with exp(-|z|). A far or missing cell gets a value that rounds away beside 1.
  static double* Decays(const Frame& frame, const double* x, const double* coefficients) {
    constexpr double kFar = 100;
    double* decays = frame.temporary[kStatistics];
    for (int i = 0; i < frame.block.rows; ++i) {
      const double distance = DistanceOf(x[i], coefficients);
      decays[i] = distance < kFar ? -distance : -kFar;
    }
    kernels::Exp(decays, frame.block.rows);
    return decays;
  }

  // Members that share a location are weighted by 1 / scale^2.
  static void UpdateLocation(Members sharing) {
    const double origin = sharing[0].centre[kLocation];
    double sum = 0;
    double scaled_weight = 0;
    for (const Member& member : sharing) {
      const double precision =
          std::pow(sharing[0].parameters[kScale] / member.parameters[kScale], 2);
      sum += precision * MomentsOf(member).FirstAbout(origin);
      scaled_weight += precision * member.statistics[kScaledWeight];
    }
    if (scaled_weight > 0) SetAll(sharing, kLocation, origin + (sum / scaled_weight));
  }

  // Returns whether the variance reached the floor although the column varies.
  static bool UpdateScale(Members sharing) {
    const double weight = SumOf(sharing, kWeight);
    if (weight <= 0) return false;
    double square = 0;
    for (const Member& member : sharing)
      square += MomentsOf(member).SecondAbout(member.parameters[kLocation]) / weight;
    const ColumnSummary& column = sharing[0].data_profile->columns[0];
    const double floor = kVarianceFloor * column.Scale() / kStandardVariance;
    SetAll(sharing, kScale, std::sqrt(std::max(square, floor)));
    return square <= floor && !column.is_constant;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "location", .role = ParameterRole::kLocation, .domain = Domain::kReal},
          {.name = "scale", .role = ParameterRole::kSpread, .domain = Domain::kPositive}};
}

constexpr RegressionForm kForm = {
    .parameters = Parameters, .make = Make<Logistic>, .density = LogisticDensity};

}  // namespace

Family LogisticFamily() {
  return {.name = "logistic",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kCensoredSetting},
          .relative_cost = 4,
          .support = "a finite number"};
}

}  // namespace emfold
