// With u = x / mean - 1 and deviance = u - log(1 + u), the log-density is
//   StirlingGap(shape) - shape * deviance - log x,
// in which nothing cancels however large the shape.
#include "worker/model/families/gamma.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "worker/kernels/centred.h"
#include "worker/model/families/feature_node.h"
#include "worker/model/families/supports.h"
#include "worker/model/special_functions.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kShape, kRate };

// The first three are the statistics. The coefficients are a factor for each, and then the centre.
enum Feature : uint8_t { kPresent, kRelativeGap, kDeviance, kBaseMeasure, kFeatures };
enum Coefficient : uint8_t { kMean = kFeatures, kLogMean };

// Past this shape, rounding in log x shows in the log-density.
constexpr double kTightShape = 1e3;

// A member's rows, free of the centre that they were taken about.
struct Rows {
  double weight = 0;
  double mean = 0;
  // log(mean) - mean(log x).
  double deviance = 0;

  static Rows Of(const Member& member) {
    const double weight = member.statistics[kPresent];
    const double centre = member.centre[kShape] / member.centre[kRate];
    if (weight <= 0) return {.mean = centre};
    // Rows far below the centre all round to a gap of -1; the next step starts nearer.
    const double mean = centre * std::max(1 + (member.statistics[kRelativeGap] / weight), 1e-15);
    return {.weight = weight,
            .mean = mean,
            .deviance = (member.statistics[kDeviance] / weight) - Deviance(mean, centre)};
  }

  static Rows Of(Members members) {
    if (members.size() == 1) return Of(members[0]);
    Rows pooled;
    for (const Member& member : members) pooled.weight += Of(member).weight;
    if (pooled.weight <= 0) return Of(members[0]);
    for (const Member& member : members) {
      const Rows part = Of(member);
      pooled.mean += part.weight / pooled.weight * part.mean;
    }
    for (const Member& member : members) {
      const Rows part = Of(member);
      pooled.deviance +=
          part.weight / pooled.weight * (part.deviance + Deviance(part.mean, pooled.mean));
    }
    return pooled;
  }
};

class Gamma final : public FeatureNode {
 public:
  explicit Gamma(Blueprint& /*blueprint*/)
      : FeatureNode({.features = kFeatures, .statistics = 3, .further_coefficients = 2}) {}

  void Prepare(const double* parameters, double* coefficients) const override {
    coefficients[kPresent] = StirlingGap(parameters[kShape]);
    coefficients[kRelativeGap] = 0;
    coefficients[kDeviance] = -parameters[kShape];
    coefficients[kBaseMeasure] = 1;
    coefficients[kMean] = parameters[kShape] / parameters[kRate];
    coefficients[kLogMean] = std::log(coefficients[kMean]);
  }

  bool Update(const UpdateGroup& group) const override {
    bool floored = false;
    group.ForEachFree(kShape, [&](Members sharing) {
      floored = UpdateShape(sharing, group.tied.Has(kRate)) || floored;
    });
    group.ForEachFree(kRate, [](Members sharing) {
      const auto rows = Rows::Of(sharing);
      for (const Member& member : sharing) {
        member.parameters[kRate] = member.parameters[kShape] / rows.mean;
      }
    });
    return floored;
  }

  void Recentre(const Member& member, double* moved) const override {
    const auto rows = Rows::Of(member);
    const double centre = Mean(member.parameters, 0);
    moved[kRelativeGap] = rows.weight * (rows.mean - centre) / centre;
    moved[kDeviance] = rows.weight * (rows.deviance + Deviance(rows.mean, centre));
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    const double x = std::gamma_distribution(parameters[kShape])(draw.random) / parameters[kRate];
    draw.Set(Input(), {.number = AboveZero(x)});
  }

  void Guess(const Background& background, double* parameters) const override {
    const ColumnSummary& column = background.columns[0];
    const double mean = PositiveMean(column);
    parameters[kShape] = std::max(mean * mean / column.Scale(), 1e-3);
    parameters[kRate] = parameters[kShape] / mean;
  }

  std::vector<double> Spread(const double* parameters) const override {
    return {parameters[kShape] / parameters[kRate] / parameters[kRate]};
  }

 private:
  double Mean(const double* parameters, int /*column*/) const override {
    return parameters[kShape] / parameters[kRate];
  }
  void SharedFeatures(const Block& block, Tile lines) const override {
    PositiveCellFeatures(block.Numbers(Input()), block.Derived(Input()), -1, lines[kPresent],
                         lines[kBaseMeasure]);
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
    const auto pooled = Rows::Of(sharing);
    if (pooled.weight <= 0) return false;
    double deviance = 0;
    double log_scaled_rows = 0;  // mean(log(rate x))
    bool any_rate_held = false;
    for (const Member& member : sharing) {
      const auto rows = Rows::Of(member);
      const double share = rows.weight / pooled.weight;
      deviance += share * rows.deviance;
      log_scaled_rows += share * (std::log(member.parameters[kRate] * rows.mean) - rows.deviance);
      any_rate_held = any_rate_held || member.held.Has(kRate);
    }
    if (one_rate) deviance = pooled.deviance;

    const ColumnSummary& column = sharing[0].background->columns[0];
    const double limit = SharpnessLimit(pooled.mean, column);
    const double best = any_rate_held ? InverseDigamma(log_scaled_rows)
                                      : InverseLogMinusDigamma(std::max(deviance, 0.25 / limit));
    SetAll(sharing, kShape, std::min(best, limit));
    return best >= limit && !column.is_constant;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "shape", .domain = Domain::kPositive},
          {.name = "rate", .domain = Domain::kPositive, .ties_alone = false}};
}

}  // namespace

Family GammaFamily() {
  return {.name = "gamma",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = Make<Gamma>,
          .admits = AdmitsPositive,
          .derived = {LogOfPositive},
          .support = "a number above 0"};
}

}  // namespace emfold
