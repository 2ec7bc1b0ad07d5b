// With u = x / mean - 1 and deviance = u - log(1 + u), the log-density is
//   StirlingGap(shape) - shape * deviance - log x,
// in which nothing cancels however large the shape.
#include "worker/model/families/gamma.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "worker/kernels/centred.h"
#include "worker/kernels/elementwise.h"
#include "worker/kernels/products.h"
#include "worker/model/densities/gamma_density.h"
#include "worker/model/family_parts/feature_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/continuous.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kShape, kRate };

// The first three are the statistics. The coefficients are a factor for each, and then the centre.
enum Feature : uint8_t { kPresent, kRelativeGap, kDeviance, kBaseMeasure, kFeatures };
enum Coefficient : uint8_t { kMean = kFeatures, kLogMean };

// A copy is "tight" if its shape is above kTightShape. If none is, all the copies share the
// features x and log x in place of the middle two, which is faster. The factors for those are the
// last coefficients.
enum SharedFeature : uint8_t { kValue = kRelativeGap, kLog };
constexpr int kSharedFactors = kLogMean + 1;

// Past this shape, rounding in log x shows in the log-density.
constexpr double kTightShape = 1e3;

// The weight, mean and deviance of some members' rows, which do not depend on the centre.
struct RowSummary {
  double weight = 0;
  double mean = 0;
  // log(mean) - mean(log x).
  double deviance = 0;

  static RowSummary Of(const Member& member) {
    const double weight = member.statistics[kPresent];
    const double centre = member.centre[kShape] / member.centre[kRate];
    if (weight <= 0) return {.mean = centre};
    // Rows far below the centre all round to a gap of -1; the next step starts nearer.
    const double mean = centre * std::max(1 + (member.statistics[kRelativeGap] / weight), 1e-15);
    return {.weight = weight,
            .mean = mean,
            .deviance = (member.statistics[kDeviance] / weight) - Deviance(mean, centre)};
  }

  static RowSummary Of(Members members) {
    if (members.size() == 1) return Of(members[0]);
    RowSummary pooled;
    for (const Member& member : members) pooled.weight += Of(member).weight;
    if (pooled.weight <= 0) return Of(members[0]);
    for (const Member& member : members) {
      const RowSummary part = Of(member);
      pooled.mean += part.weight / pooled.weight * part.mean;
    }
    for (const Member& member : members) {
      const RowSummary part = Of(member);
      pooled.deviance +=
          part.weight / pooled.weight * (part.deviance + Deviance(part.mean, pooled.mean));
    }
    return pooled;
  }
};

class Gamma final : public FeatureNode, public Continuous {
 public:
  explicit Gamma(NodeConfig& /*config*/)
      : FeatureNode(
            {.features = kFeatures, .statistics = 3, .further_coefficients = 2 + kFeatures}) {}

  void Prepare(const double* parameters, double* coefficients) const override {
    coefficients[kPresent] = StirlingGap(parameters[kShape]);
    coefficients[kRelativeGap] = 0;
    coefficients[kDeviance] = -parameters[kShape];
    coefficients[kBaseMeasure] = 1;
    coefficients[kMean] = parameters[kShape] / parameters[kRate];
    coefficients[kLogMean] = std::log(coefficients[kMean]);
    double* shared = coefficients + kSharedFactors;
    shared[kPresent] = coefficients[kPresent] + (parameters[kShape] * (1 - coefficients[kLogMean]));
    shared[kValue] = -parameters[kRate];
    shared[kLog] = parameters[kShape];
    shared[kBaseMeasure] = 1;
  }

  void Score(const Frame& frame, Tile scores) const override {
    if (HasTightCopy(frame)) {
      FeatureNode::Score(frame, scores);
      return;
    }
    kernels::AddLinear(ValuesAndLogs(frame), frame.block.rows,
                       Coefficients(frame).Skip(kSharedFactors), scores);
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    if (HasTightCopy(frame)) {
      FeatureNode::Accumulate(frame, weights, totals);
      return;
    }
    constexpr int kCopiesAtOnce = 8;
    const ConstTile features = ValuesAndLogs(frame).Lines(0, kBaseMeasure);
    for (int first = 0; first < weights.lines; first += kCopiesAtOnce) {
      std::array<double, size_t{kCopiesAtOnce} * kBaseMeasure> values = {};
      const Tile dots = {.data = values.data(),
                         .lines = std::min(kCopiesAtOnce, weights.lines - first),
                         .stride = kBaseMeasure};
      kernels::AccumulateDots(features, frame.block.rows, weights.Lines(first, dots.lines), dots);
      for (int c = 0; c < dots.lines; ++c)
        AddAboutCentre(dots[c], Coefficients(frame)[first + c], Statistics(frame)[first + c]);
    }
  }

  bool Update(const UpdateGroup& group) const override {
    bool floored = false;
    group.ForEachFree(kShape, [&](Members sharing) {
      floored = UpdateShape(sharing, group.tied.Has(kRate)) || floored;
    });
    group.ForEachFree(kRate, [](Members sharing) {
      const auto rows = RowSummary::Of(sharing);
      for (const Member& member : sharing) {
        member.parameters[kRate] = member.parameters[kShape] / rows.mean;
      }
    });
    return floored;
  }

  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    const double shape = parameters[kShape];
    gradient[kShape] = (statistics[kPresent] * LogMinusDigamma(shape)) - statistics[kDeviance] +
                       statistics[kRelativeGap];
    gradient[kRate] = -shape / parameters[kRate] * statistics[kRelativeGap];
  }

  void Recentre(const Member& member, double* moved) const override {
    const auto rows = RowSummary::Of(member);
    const double centre = Mean(member.parameters, 0);
    moved[kRelativeGap] = rows.weight * (rows.mean - centre) / centre;
    moved[kDeviance] = rows.weight * (rows.deviance + Deviance(rows.mean, centre));
  }

  void ExpectStatistics(const double* parameters, double* statistics) const override {
    const double shape = parameters[kShape];
    statistics[kRelativeGap] = 0;
    statistics[kDeviance] = statistics[kPresent] * LogMinusDigamma(shape);
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    const double x = std::gamma_distribution(parameters[kShape])(draw.random) / parameters[kRate];
    draw.Set(Input(), {.number = AboveZero(x)});
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    const ColumnSummary& column = data_profile.columns[0];
    const double mean = PositiveMean(column);
    parameters[kShape] = std::max(mean * mean / column.Scale(), 1e-3);
    parameters[kRate] = parameters[kShape] / mean;
  }

  std::vector<double> Spread(const double* parameters) const override {
    return {parameters[kShape] / parameters[kRate] / parameters[kRate]};
  }

  bool RaiseSpread(std::span<const double> least, double* parameters) const override {
    const double mean = Mean(parameters, 0);
    if (!LowerTo(SharpnessAt(mean, least[0]), parameters[kShape])) return false;
    parameters[kRate] = parameters[kShape] / mean;
    return true;
  }

 private:
  double Mean(const double* parameters, int /*column*/) const override {
    return parameters[kShape] / parameters[kRate];
  }
  bool HasTightCopy(const Frame& frame) const {
    for (int c = 0; c < place().copies; ++c) {
      if (Coefficients(frame)[c][kSharedFactors + kLog] > kTightShape) return true;
    }
    return false;
  }

  Tile ValuesAndLogs(const Frame& frame) const {
    const Tile lines = frame.temporary.Lines(0, kFeatures);
    const double* x = frame.block.Numbers(Input()).values;
    const double* log_x = frame.block.Derived(Input());
    const int rows = frame.block.rows;
    kernels::MarkPositives(x, log_x, -1, rows,
                           {.present = lines[kPresent], .base_measure = lines[kBaseMeasure]});
    kernels::KeepPresent(x, lines[kPresent], rows, lines[kValue]);
    kernels::KeepPresent(log_x, lines[kPresent], rows, lines[kLog]);
    return lines;
  }

  static void AddAboutCentre(const double* shared_sums, const double* coefficients,
                             double* statistics) {
    const double weight = shared_sums[kPresent];
    const double gaps = (shared_sums[kValue] / coefficients[kMean]) - weight;
    statistics[kPresent] += weight;
    statistics[kRelativeGap] += gaps;
    statistics[kDeviance] += gaps - (shared_sums[kLog] - (weight * coefficients[kLogMean]));
  }

  void SharedFeatures(const Block& block, Tile lines) const override {
    kernels::MarkPositives(block.Numbers(Input()).values, block.Derived(Input()), -1, block.rows,
                           {.present = lines[kPresent], .base_measure = lines[kBaseMeasure]});
  }

  void OwnFeatures(const Block& block, const double* coefficients, Tile lines) const override {
    kernels::RelativeDeviations(block.Numbers(Input()).values, block.Derived(Input()), block.rows,
                                {.value = coefficients[kMean],
                                 .log = coefficients[kLogMean],
                                 .tight = -coefficients[kDeviance] > kTightShape},
                                lines.Lines(kRelativeGap, 2));
  }

  // Returns whether the variance reached the floor although the column varies.
  static bool UpdateShape(Members sharing, bool one_rate) {
    const auto pooled = RowSummary::Of(sharing);
    if (pooled.weight <= 0) return false;
    double deviance = 0;
    double log_scaled_rows = 0;  // mean(log(rate x))
    bool any_rate_held = false;
    for (const Member& member : sharing) {
      const auto rows = RowSummary::Of(member);
      const double share = rows.weight / pooled.weight;
      deviance += share * rows.deviance;
      log_scaled_rows += share * (std::log(member.parameters[kRate] * rows.mean) - rows.deviance);
      any_rate_held = any_rate_held || member.held.Has(kRate);
    }
    if (one_rate) deviance = pooled.deviance;

    const ColumnSummary& column = sharing[0].data_profile->columns[0];
    const double limit = SharpnessLimit(pooled.mean, column);
    const double best = any_rate_held ? InverseDigamma(log_scaled_rows)
                                      : InverseLogMinusDigamma(std::max(deviance, 0.25 / limit));
    SetAll(sharing, kShape, std::min(best, limit));
    return best >= limit && !column.is_constant;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "shape",
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .leads_split = true},
          {.name = "rate",
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .ties_alone = false}};
}

constexpr RegressionForm kForm = {
    .parameters = Parameters, .make = Make<Gamma>, .density = GammaDensity};

}  // namespace

Family GammaFamily() {
  return {.name = "gamma",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kCensoredSetting, kGivenSetting, kLagsSetting},
          .admits = AdmitsPositive,
          .derived = {LogOfPositive},
          .support = "a number above 0"};
}

}  // namespace emfold
