#include "worker/model/densities/student_t_density.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <span>
#include <vector>

#include "worker/model/family_parts/degrees_of_freedom.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/math/tails.h"
#include "worker/model/predictors/censored.h"

namespace emfold {
namespace {

// The first two derivatives of LogConstantOfT(df, 1) in log(df).
std::array<double, 2> SlopesOfConstant(double df) {
  // Past this the digammas would cancel, and the constant is -1 / (4 df) + 1 / (24 df^3) and a
  // fixed term.
  constexpr double kLargeDegrees = 1000;
  if (df > kLargeDegrees) {
    const double cube = df * df * df;
    return {(0.25 / df) - (0.125 / cube), (0.375 / cube) - (0.25 / df)};
  }
  const double half = df / 2;
  const double scaled_digammas = half * (Digamma(half + 0.5) - Digamma(half));
  return {scaled_digammas - 0.5,
          scaled_digammas + (half * half * (Trigamma(half + 0.5) - Trigamma(half)))};
}

class StudentTRows final : public ContinuousDensity {
 public:
  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {
        Link{.coordinate = 0, .function = Link::Function::kIdentity},
        Link{.coordinate = 1, .function = Link::Function::kLog},
        Link{.coordinate = 2, .function = Link::Function::kLog}};
    return kLinks;
  }
  std::vector<ParameterInfo> shared_parameters() const override {
    return {{.name = "scale", .role = ParameterRole::kSpread, .domain = Domain::kPositive},
            {.name = "df", .role = ParameterRole::kDegreesOfFreedom, .domain = Domain::kPositive}};
  }

  double Width(const Coordinates& at) const override { return std::exp(at[1]); }
  double spread_power() const override { return 2; }

  Limits LimitsAt(const Coordinates& /*at*/, const ColumnSummary& column) const override {
    Limits limits;
    limits.least[1] = std::log(kVarianceFloor * column.Scale()) / 2;
    limits.least[2] = std::log(kMinDegrees);
    limits.most[2] = std::log(kMaxDegrees);
    return limits;
  }

  Coordinates Guess(const ColumnSummary& column) const override {
    return {column.mean, std::log(column.Scale()) / 2, std::log(kInitialDegrees)};
  }

  void Score(const Rows& rows, double* scores) const override {
    const double scale = Width(rows.shared);
    const double df = std::exp(rows.shared[2]);
    const double constant = LogConstantOfT(df, 1) - rows.shared[1];
    ScoreEach(rows, scores, [&](Cell cell, double eta) {
      return constant - ((df + 1) / 2 * std::log1p(Ratio((cell.x - eta) / scale, df)));
    });
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    const double scale = Width(rows.shared);
    const double df = std::exp(rows.shared[2]);
    const std::array<double, 2> of_constant = SlopesOfConstant(df);
    DifferentiateEach(rows, derivatives, [&](Cell cell, double eta) {
      const double z = (cell.x - eta) / scale;
      const double ratio = Ratio(z, df);
      const double rest = 1 / (1 + ratio);
      const double share = ratio * rest;
      // The row's weight in iteratively reweighted least squares.
      const double weight = (df + 1) / df * rest;
      const double of_location = weight * z / scale;
      const double of_scale = ((df + 1) * share) - 1;
      const double excess = df / 2 * (std::log1p(ratio) - share);
      return RowDerivatives{
          .gradient = {of_location, of_scale, of_constant[0] - excess + (share / 2)},
          .curvature = {weight * (rest - share) / scale / scale, 2 * rest * of_location,
                        2 * (df + 1) * share * rest, of_location * ((1 / (df + 1)) - share),
                        -share * of_scale, excess - of_constant[1] - (share * of_scale / 2)}};
    });
  }

  double LogTail(Cell cell, const Coordinates& at, Tail tail) const override {
    const double z = (cell.x - at[0]) / Width(at);
    const double df = std::exp(at[2]);
    const double ratio = Ratio(z, df);
    const double log_smaller =
        LogIncompleteBeta(df / 2, 0.5, 1 / (1 + ratio), ratio / (1 + ratio)) - std::numbers::ln2;
    return (z > 0) == (tail == Tail::kUpper) ? log_smaller : std::log1p(-std::exp(log_smaller));
  }

  double Mean(const Coordinates& at, double /*trials*/) const override { return at[0]; }

  double Sample(const Coordinates& at, double /*trials*/, KeyedRandom& random) const override {
    const double half = std::exp(at[2]) / 2;
    const double stretch = std::sqrt(half / AboveZero(std::gamma_distribution(half)(random)));
    return at[0] + (Width(at) * stretch * std::normal_distribution()(random));
  }

 private:
  static double Ratio(double z, double df) { return std::min(z * z / df, 1e300); }
};

}  // namespace

std::unique_ptr<RowDensity> StudentTDensity(const v1::ModelSpec& spec) {
  return CensorIfAsked(spec, std::make_unique<StudentTRows>());
}

}  // namespace emfold
