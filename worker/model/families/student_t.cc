// A t variable is a normal one whose precision is multiplied by a hidden gamma variable. EM weights
// each row by that variable's expected value, u = (df + p) / (df + distance^2), where p counts the
// row's observed cells; and df is then the shape of a gamma fitted to the hidden variables.
#include "worker/model/families/student_t.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "worker/kernels/elementwise.h"
#include "worker/model/families/elliptical_node.h"
#include "worker/model/families/supports.h"
#include "worker/model/special_functions.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kLocation, kScale, kDegrees };

// Data with tails no heavier than a normal's would send df to infinity.
constexpr double kMostDegrees = 1000;
constexpr double kFirstDegrees = 8;

class MultivariateT : public EllipticalNode {
 public:
  explicit MultivariateT(Blueprint& blueprint) : EllipticalNode(blueprint.spec()) {}

  // After the ellipsoid come df, and a Marginal for each number of observed cells.
  Needs needs() const final {
    Needs needs = BasicNeeds();
    needs.coefficients += 1 + (kMarginalSize * (size() + 1));
    needs.temporary_lines += kLines;
    return needs;
  }

  void Prepare(const double* parameters, double* coefficients) const final {
    PrepareEllipsoid(parameters, ReadScatter(parameters), {.values = coefficients, .size = size()});
    const double df = parameters[degrees_at()];
    coefficients += Ellipsoid::Length(size());
    *coefficients++ = df;
    for (int p = 0; p <= size(); ++p, coefficients += kMarginalSize) {
      const double half = (df + p) / 2;
      coefficients[kLogRatio] = std::log1p(p / df);
      // log(Gamma(half) / Gamma(df / 2) / (df pi)^(p / 2)), in terms that stay small.
      coefficients[kConstant] = (half * coefficients[kLogRatio]) -
                                (0.5 * p * (1 + std::log(2 * std::numbers::pi))) +
                                StirlingGap(df / 2) - StirlingGap(half);
      coefficients[kLogGap] = std::log(half) - Digamma(half);
    }
  }

  void Score(const Frame& frame, Tile scores) const final {
    ForEachCopy(frame, [&](int c, const EllipsoidBlock& block, ConstTile lines) {
      const double* coefficients = Coefficients(frame)[c];
      const double df = Degrees(coefficients);
      for (int i = 0; i < frame.block.rows; ++i) {
        const double p = lines[kObserved][i];
        scores[c][i] += EllipsoidIn(coefficients).log_volume() +
                        MarginalOf(coefficients, p)[kConstant] -
                        (0.5 * (df + p) * lines[kLogOfDistance][i]);
      }
      for (const EllipsoidBlock::Pattern& pattern : block.patterns()) {
        for (const int i : pattern.rows) scores[c][i] += pattern.log_volume;
      }
    });
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const final {
    ForEachCopy(frame, [&](int c, const EllipsoidBlock& block, Tile lines) {
      const double* coefficients = Coefficients(frame)[c];
      const double df = Degrees(coefficients);
      double* statistics = Statistics(frame)[c];
      statistics[kWeight] += totals[c];
      for (int i = 0; i < frame.block.rows; ++i) {
        const double p = lines[kObserved][i];
        const double* marginal = MarginalOf(coefficients, p);
        const double u = (1 + (p / df)) / (1 + lines[kDistance][i]);
        const double expected_log =
            marginal[kLogRatio] - lines[kLogOfDistance][i] - marginal[kLogGap];
        statistics[kPull] += lines[kPulls][i] = weights[c][i] * u;
        statistics[kTailDeviance] += weights[c][i] * (u - 1 - expected_log);
      }
      block.Accumulate(lines[kPulls], weights[c], statistics + kMoments, SecondMoment(statistics));
    });
  }

  void Confine(const Member& member) const final {
    EllipticalNode::Confine(member);
    double& df = member.parameters[degrees_at()];
    df = std::min(df, std::max(member.centre[degrees_at()], kMostDegrees));
  }

  // With no tie, prior or held scale, the hidden variables get a free mean, which the scale then
  // absorbs. That has the same maximum and reaches it much sooner (Liu, Rubin and Wu's PX-EM).
  bool Update(const UpdateGroup& group) const final {
    const Member& first = group.members[0];
    const bool expanded =
        group.members.size() == 1 && !first.held.Has(kScale) && first.prior->weights.empty();
    group.ForEachFree(kDegrees, [&](Members sharing) {
      const double weight = SumOf(sharing, kWeight);
      const double pull = SumOf(sharing, kPull);
      if (pull <= 0) return;
      const double deviance =
          (SumOf(sharing, kTailDeviance) / weight) - (expanded ? Deviance(pull, weight) : 0);
      SetAll(sharing, degrees_at(),
             std::min(2 * InverseLogMinusDigamma(std::max(deviance, 1e-9)), kMostDegrees));
    });
    return UpdateEllipsoids(group, expanded ? kPull : kWeight);
  }

  void Sample(int copy, Draw& draw) const final {
    const double half = Parameters(draw, copy)[degrees_at()] / 2;
    DrawStretched(copy, std::sqrt(half / AboveZero(std::gamma_distribution(half)(draw.random))),
                  draw);
  }

  void Guess(const Background& background, double* parameters) const final {
    EllipticalNode::Guess(background, parameters);
    parameters[degrees_at()] = kFirstDegrees;
  }

 private:
  // The density's constant; log(1 + p / df); and log u - E[log of the hidden variable].
  enum Marginal : uint8_t { kConstant, kLogRatio, kLogGap, kMarginalSize };

  // p; distance^2 / df; the log of 1 plus that; and room for weight * u.
  enum Line : uint8_t { kObserved, kDistance, kLogOfDistance, kPulls, kLines };

  bool has_heavy_tails() const final { return true; }
  int degrees_at() const { return size() + (size() * size()); }
  double Degrees(const double* coefficients) const {
    return coefficients[Ellipsoid::Length(size())];
  }

  const double* MarginalOf(const double* coefficients, double observed) const {
    return coefficients + Ellipsoid::Length(size()) + 1 +
           (kMarginalSize * static_cast<int64_t>(observed));
  }

  template <typename Use>
  void ForEachCopy(const Frame& frame, Use use) const {
    const int rows = frame.block.rows;
    EllipsoidBlock block = Gather(frame);
    const Tile lines = frame.temporary.Lines(EllipsoidBlock::LinesNeeded(size()), kLines);
    std::fill_n(lines[kObserved], rows, size());
    for (const EllipsoidBlock::Pattern& pattern : block.patterns()) {
      for (const int i : pattern.rows)
        lines[kObserved][i] -= static_cast<double>(pattern.missing.size());
    }
    for (int c = 0; c < place().copies; ++c) {
      block.Use(EllipsoidIn(Coefficients(frame)[c]));
      std::fill_n(lines[kDistance], rows, 0.0);
      block.AddHalfDistances(0, lines[kDistance]);
      const double factor = -2 / Degrees(Coefficients(frame)[c]);
      for (int i = 0; i < rows; ++i) {
        lines[kLogOfDistance][i] = lines[kDistance][i] =
            std::min(factor * lines[kDistance][i], 1e300);
      }
      kernels::Log1p(lines[kLogOfDistance], rows);
      use(c, block, lines);
    }
  }
};

class StudentT final : public MultivariateT {
 public:
  using MultivariateT::MultivariateT;

 private:
  SquareMatrix ReadScatter(const double* parameters) const override {
    const double square = parameters[kScale] * parameters[kScale];
    return {1, &square};
  }

  void WriteScatter(const SquareMatrix& scatter, double* parameters) const override {
    parameters[kScale] = std::sqrt(scatter[0][0]);
  }
};

std::vector<ParameterInfo> ScalarParameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "location", .domain = Domain::kReal, .ties_alone = false, .takes_prior = true},
          {.name = "scale", .domain = Domain::kPositive, .takes_prior = true},
          {.name = "df", .domain = Domain::kPositive, .bears_on_spread = false}};
}

std::vector<ParameterInfo> VectorParameters(const v1::ModelSpec& spec) {
  std::vector<ParameterInfo> parameters = ScalarParameters(spec);
  parameters[kLocation].shape = {spec.columns_size()};
  parameters[kScale].shape = {spec.columns_size(), spec.columns_size()};
  parameters[kScale].domain = Domain::kCovariance;
  return parameters;
}

}  // namespace

Family StudentTFamily() {
  return {.name = "student_t",
          .kind = Family::Kind::kScalar,
          .parameters = ScalarParameters,
          .make = Make<StudentT>,
          .takes_ridge = true,
          .relative_cost = 5,
          .support = "a finite number"};
}

Family MultivariateTFamily() {
  return {
      .name = "multivariate_t",
      .kind = Family::Kind::kVector,
      .parameters = VectorParameters,
      .make = Make<MultivariateT>,
      .takes_ridge = true,
      .relative_cost = 5,
      .support = "finite numbers",
      .advice_on_size = "use student_t, which treats the columns as independent, or fewer columns"};
}

}  // namespace emfold
