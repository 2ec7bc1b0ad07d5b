// A t variable is a normal one whose precision is multiplied by a hidden gamma variable. EM weights
// each row by that variable's expected value, u = (df + p) / (df + distance^2), where p counts the
// row's observed cells; and df is then the shape of a gamma fitted to the hidden variables. That is
// slow for a large df, which therefore has a step of its own too: see degrees_of_freedom.h.
#include "worker/model/families/student_t.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "worker/kernels/elementwise.h"
#include "worker/model/densities/student_t_density.h"
#include "worker/model/family_parts/covariance_floor.h"
#include "worker/model/family_parts/degrees_of_freedom.h"
#include "worker/model/family_parts/elliptical_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/covariance_form.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

constexpr int kLocation = EllipticalNode::kCentre;
constexpr int kScale = EllipticalNode::kScatter;
constexpr int kDegrees = EllipticalNode::kFirstOwnParameter;

class MultivariateT : public EllipticalNode {
 public:
  explicit MultivariateT(NodeConfig& config)
      : EllipticalNode(config.spec()), form_(CovarianceForm::Of(config.spec())) {}

  // After the ellipsoid come df, and a Marginal for each number of observed cells.
  Needs needs() const final {
    Needs needs = BasicNeeds();
    needs.coefficients += 1 + (kMarginalSize * (size() + 1));
    // The sums for the direct step on df are valid only at the parameters that they were taken
    // under.
    needs.transient_statistics = TailSums::Length(size());
    needs.statistics += needs.transient_statistics;
    needs.temporary_lines += kLines;
    return needs;
  }

  void Prepare(const double* parameters, double* coefficients) const final {
    PrepareEllipsoid(parameters, ReadScatter(parameters), {.values = coefficients, .size = size()});
    const double df = parameters[degrees_at()];
    coefficients += Ellipsoid::Length(size());
    *coefficients++ = df;
    for (int p = 0; p <= size(); ++p, coefficients += kMarginalSize) {
      coefficients[kConstant] = LogConstantOfT(df, p);
      coefficients[kLogRatio] = std::log1p(p / df);
      coefficients[kLogGap] = LogMinusDigamma((df + p) / 2);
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
      double* tails = statistics + kept_statistics();
      statistics[kWeight] += totals[c];
      for (int i = 0; i < frame.block.rows; ++i) {
        const double p = lines[kObserved][i];
        const double* marginal = MarginalOf(coefficients, p);
        const double u = (1 + (p / df)) / (1 + lines[kDistance][i]);
        const double expected_log =
            marginal[kLogRatio] - lines[kLogOfDistance][i] - marginal[kLogGap];
        statistics[kScaledWeight] += lines[kScaledWeights][i] = weights[c][i] * u;
        statistics[kTailDeviance] += weights[c][i] * (u - 1 - expected_log);
        TailSums::AddRow(weights[c][i], p, lines[kDistance][i], lines[kLogOfDistance][i], tails);
      }
      block.Accumulate(lines[kScaledWeights], weights[c], statistics + kMoments,
                       SecondMoment(statistics));
    });
  }

  // The hidden variables have a gamma distribution whose shape and rate are both df / 2.
  void Gradient(const double* statistics, const double* parameters, double* gradient) const final {
    EllipticalNode::Gradient(statistics, parameters, gradient);
    gradient[degrees_at()] =
        ((statistics[kWeight] * LogMinusDigamma(parameters[degrees_at()] / 2)) -
         statistics[kTailDeviance]) /
        2;
  }

  void Confine(const Member& member) const final {
    EllipticalNode::Confine(member);
    double& df = member.parameters[degrees_at()];
    const double before = member.centre[degrees_at()];
    df = std::clamp(df, std::min(before, kMinDegrees), std::max(before, kMaxDegrees));
  }

  void Recentre(const Member& member, double* moved) const final {
    EllipticalNode::Recentre(member, moved);
    std::fill_n(moved + kept_statistics(), TailSums::Length(size()), 0.0);
  }

  // Neither EM's step nor the direct step on df can lower the objective, but the two together
  // might. So each M-step takes the one that gains more. With a ridge or in online EM there is no
  // objective to protect, and it takes both. So it does under a shared form, where the gain of EM's
  // step is not known until the form has been fitted.
  bool Update(const UpdateGroup& group) const final {
    const auto is_at_centre = [this](const Member& member) {
      return std::equal(member.centre, member.centre + degrees_at() + 1, member.parameters);
    };
    // At a start the statistics were taken under other parameters, so the direct step does not
    // apply.
    if (!std::ranges::all_of(group.members, is_at_centre)) return TakeEmStep(group);
    const bool has_objective =
        !group.shares_form && RidgeOf(group.members) == 0 && !HasEarlierRows(group.members);
    const std::vector<DegreesStep> steps = PlanDegreesSteps(group, has_objective);
    const bool floored = TakeEmStep(group);
    if (!has_objective) {
      for (const auto& [sharing, step] : steps) SetAll(sharing, degrees_at(), step.df);
      return floored;
    }
    double advantage = 0;
    for (const auto& [sharing, step] : steps) advantage += step.gain;
    if (advantage == 0) return floored;
    for (const Member& member : group.members) advantage -= GainOfEllipsoid(member);
    if (advantage > 0) TakeDegreesSteps(steps, group.members);
    return floored;
  }

  void Sample(int copy, Draw& draw) const final {
    const double half = Parameters(draw, copy)[degrees_at()] / 2;
    DrawStretched(copy, std::sqrt(half / AboveZero(std::gamma_distribution(half)(draw.random))),
                  draw);
  }

  void Guess(const DataProfile& data_profile, double* parameters) const final {
    EllipticalNode::Guess(data_profile, parameters);
    parameters[degrees_at()] = kInitialDegrees;
  }

 private:
  // The density's constant; log(1 + p / df); and log u - E[log of the hidden variable].
  enum Marginal : uint8_t { kConstant, kLogRatio, kLogGap, kMarginalSize };

  // p; distance^2 / df; the log of 1 plus that; and room for weight * u.
  enum Line : uint8_t { kObserved, kDistance, kLogOfDistance, kScaledWeights, kLines };

  struct DegreesStep {
    Members sharing;
    TailSums::Step step;
  };

  bool has_heavy_tails() const final { return true; }
  int degrees_at() const { return static_cast<int>(layout().end()); }
  double Degrees(const double* coefficients) const {
    return coefficients[Ellipsoid::Length(size())];
  }

  const double* MarginalOf(const double* coefficients, double observed) const {
    return coefficients + Ellipsoid::Length(size()) + 1 +
           (kMarginalSize * static_cast<int64_t>(observed));
  }

  // With no tie, prior, held scale or shared volume, the hidden variables get a free mean, which
  // the scale then absorbs. That has the same maximum and reaches it much sooner (Liu, Rubin and
  // Wu's PX-EM).
  bool TakeEmStep(const UpdateGroup& group) const {
    const Member& first = group.members[0];
    const bool shares_volume = group.shares_form && form_.volume == CovarianceForm::kEqual;
    const bool expanded = group.members.size() == 1 && !shares_volume && !first.held.Has(kScale) &&
                          first.prior->weights.empty();
    group.ForEachFree(kDegrees, [&](Members sharing) {
      const double weight = SumOf(sharing, kWeight);
      const double scaled_weight = SumOf(sharing, kScaledWeight);
      if (scaled_weight <= 0) return;
      const double deviance = (SumOf(sharing, kTailDeviance) / weight) -
                              (expanded ? Deviance(scaled_weight, weight) : 0);
      SetAll(sharing, degrees_at(),
             std::clamp(2 * InverseLogMinusDigamma(std::max(deviance, 1e-9)), kMinDegrees,
                        kMaxDegrees));
    });
    return UpdateEllipsoids(group, expanded ? kScaledWeight : kWeight);
  }

  // How much EM's step raised the objective through the member's location and scatter.
  double GainOfEllipsoid(const Member& member) const {
    std::vector<double> values(Ellipsoid::Length(size()));
    const BasicEllipsoid<double> after = {.values = values.data(), .size = size()};
    PrepareEllipsoid(member.parameters, ReadScatter(member.parameters), after);
    SquareMatrix before = ReadScatter(member.centre);
    std::vector<double> shift(size());
    std::transform(member.centre, member.centre + size(), member.parameters, shift.begin(),
                   std::minus());
    before.AddOuter(1, shift.data());
    const double trace = std::inner_product(before.values().begin(), before.values().end(),
                                            after.precision().data, 0.0);
    return member.statistics[kWeight] *
           (((trace - size()) / 2) + LogVolume(member.centre) - after.log_volume());
  }

  TailSums TailsOf(Members members) const {
    TailSums tails(size(), members[0].centre[degrees_at()]);
    for (const Member& member : members) tails.Add(member.statistics + kept_statistics());
    return tails;
  }

  // Whether the statistics are those of online EM, in which only the last batch has TailSums.
  bool HasEarlierRows(Members members) const {
    return TailsOf(members).weight() < (1 - 1e-9) * SumOf(members, kWeight);
  }

  // Whether the member's scatter may be rescaled: it is not held, has no prior, and would stay
  // above the floor.
  bool CanStretch(const Member& member) const {
    if (member.held.Has(kScale) || !member.prior->weights.empty()) return false;
    SquareMatrix least = ReadScatter(member.centre);
    for (double& entry : least.values()) entry *= TailSums::kMinStretch;
    SquareMatrix floored = least;
    FloorCovariance(*member.data_profile, floored);
    return floored.values() == least.values();
  }

  // In online EM, the rows of earlier batches are assumed to follow the current parameters.
  std::vector<DegreesStep> PlanDegreesSteps(const UpdateGroup& group, bool may_stretch) const {
    const auto can_stretch = [this](const Member& member) { return CanStretch(member); };
    const bool scale_follows = may_stretch && (group.members.size() == 1 ||
                                               group.tied.Has(kDegrees) || !group.tied.Has(kScale));
    std::vector<DegreesStep> steps;
    group.ForEachFree(kDegrees, [&](Members sharing) {
      TailSums tails = TailsOf(sharing);
      if (HasEarlierRows(sharing)) tails.AddExpected(SumOf(sharing, kWeight) - tails.weight());
      const bool stretches = scale_follows && std::ranges::all_of(sharing, can_stretch);
      steps.push_back({.sharing = sharing, .step = tails.BestStep(stretches)});
    });
    return steps;
  }

  // Undoes EM's step, and takes the direct steps on df instead.
  void TakeDegreesSteps(const std::vector<DegreesStep>& steps, Members members) const {
    for (const Member& member : members)
      std::copy_n(member.centre, degrees_at() + 1, member.parameters);
    for (const auto& [sharing, step] : steps) {
      SetAll(sharing, degrees_at(), step.df);
      if (step.stretch == 1) continue;
      for (const Member& member : sharing) {
        SquareMatrix scatter = ReadScatter(member.centre);
        for (double& entry : scatter.values()) entry *= step.stretch;
        WriteScatter(scatter, member.parameters);
      }
    }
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
      block.SetEllipsoid(EllipsoidIn(Coefficients(frame)[c]));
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

  CovarianceForm form_;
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

  double SlopeOfScatter(const double* parameters) const override { return 2 * parameters[kScale]; }
};

std::vector<ParameterInfo> ScalarParameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "location",
           .role = ParameterRole::kLocation,
           .domain = Domain::kReal,
           .ties_alone = false,
           .takes_prior = true},
          {.name = "scale",
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .takes_prior = true},
          {.name = "df", .role = ParameterRole::kDegreesOfFreedom, .domain = Domain::kPositive}};
}

std::vector<ParameterInfo> VectorParameters(const v1::ModelSpec& spec) {
  std::vector<ParameterInfo> parameters = ScalarParameters(spec);
  parameters[kLocation].shape = {spec.columns_size()};
  parameters[kScale] = CovarianceForm::Of(spec).Parameter("scale", spec.columns_size());
  return parameters;
}

std::vector<LinearEquation> VectorEquations(const v1::ModelSpec& spec, const double* parameters) {
  const int size = spec.columns_size();
  const CovarianceLayout layout(VectorParameters(spec)[kScale], size, /*position=*/size);
  return EquationsOfNormal(parameters, layout.Read(parameters));
}

std::vector<LinearEquation> ScalarEquations(const v1::ModelSpec& /*spec*/,
                                            const double* parameters) {
  return {{.column = 0,
           .mean = parameters[kLocation],
           .variance = parameters[kScale] * parameters[kScale]}};
}

constexpr RegressionForm kScalarForm = {
    .parameters = ScalarParameters, .make = Make<StudentT>, .density = StudentTDensity};

}  // namespace

Family StudentTFamily() {
  return {.name = "student_t",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kScalarForm>,
          .make = MakeRegression<kScalarForm>,
          .settings = {kCensoredSetting, kGivenSetting, kLagsSetting, kRidgeSetting},
          .relative_cost = 5,
          .equations = ScalarEquations,
          .support = "a finite number"};
}

Family MultivariateTFamily() {
  return {
      .name = "multivariate_t",
      .kind = Family::Kind::kVector,
      .parameters = VectorParameters,
      .make = Make<MultivariateT>,
      .settings = {kFormSetting, kRidgeSetting},
      .relative_cost = 5,
      .equations = VectorEquations,
      .support = "finite numbers",
      .advice_on_size = "use student_t, which treats the columns as independent, or fewer columns"};
}

}  // namespace emfold
