#include "worker/model/densities/inverse_gaussian_density.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <span>

#include "worker/model/family_parts/supports.h"
#include "worker/model/math/tails.h"
#include "worker/model/predictors/censored.h"

namespace emfold {
namespace {

class InverseGaussianRows final : public ContinuousDensity {
 public:
  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {Link{.coordinate = 0, .function = Link::Function::kLog},
                                          Link{.coordinate = 1, .function = Link::Function::kLog}};
    return kLinks;
  }
  std::vector<ParameterInfo> shared_parameters() const override {
    return {{.name = "shape", .role = ParameterRole::kSpread, .domain = Domain::kPositive}};
  }

  bool Admits(double x) const override { return x > 0; }
  double Width(const Coordinates& at) const override { return BoundedExp((at[0] - at[1]) / 2); }
  double spread_power() const override { return -1; }
  double CellsPerEta(const Coordinates& at) const override { return BoundedExp(at[0]); }

  Limits LimitsAt(const Coordinates& at, const ColumnSummary& column) const override {
    Limits limits;
    limits.most[1] = at[0] + std::log(SharpnessLimit(BoundedExp(at[0]), column));
    return limits;
  }

  Coordinates Guess(const ColumnSummary& column) const override {
    const double log_mean = std::log(PositiveMean(column));
    return {log_mean, log_mean};
  }

  void Score(const Rows& rows, double* scores) const override {
    ScoreEach(rows, scores, [&](Cell cell, double eta) {
      const Roots roots = RootsAt(cell, {eta, rows.shared[1]});
      return NormalLogDensity(roots.a()) + (rows.shared[1] / 2) - (1.5 * cell.log_x);
    });
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    DifferentiateEach(rows, derivatives, [&](Cell cell, double eta) {
      const Roots roots = RootsAt(cell, {eta, rows.shared[1]});
      const double a = roots.a();
      return RowDerivatives{
          .gradient = {a * roots.rising, (1 - (a * a)) / 2},
          .curvature = {(a + roots.rising) * roots.rising, -a * roots.rising, a * a / 2}};
    });
  }

  // In terms of the normal hazard, which neither overflows nor cancels, because the normal density
  // at a is exp(2 shape / mean) times that at b.
  double LogTail(Cell cell, const Coordinates& at, Tail tail) const override {
    const Roots roots = RootsAt(cell, at);
    const double a = std::abs(roots.a());
    const double b = roots.rising + roots.falling;
    const double excess_a = NormalHazardExcess(a);
    const double excess_b = NormalHazardExcess(b);
    const bool is_above_mean = roots.a() > 0;
    const double hazards =
        is_above_mean ? (2 * roots.falling) + excess_b - excess_a : a + b + excess_a + excess_b;
    const double log_outer =
        NormalLogDensity(a) + std::log(AboveZero(hazards / (a + excess_a) / (b + excess_b)));
    return is_above_mean == (tail == Tail::kUpper) ? log_outer
                                                   : std::log(AboveZero(-std::expm1(log_outer)));
  }

  double Mean(const Coordinates& at, double /*trials*/) const override { return BoundedExp(at[0]); }
  double Sample(const Coordinates& at, double /*trials*/, KeyedRandom& random) const override {
    return DrawInverseGaussian(BoundedExp(at[0]), BoundedExp(at[1]), random);
  }

 private:
  // sqrt(shape x) / mean, and sqrt(shape / x).
  struct Roots {
    double rising;
    double falling;

    double a() const { return rising - falling; }
  };

  static Roots RootsAt(Cell cell, const Coordinates& at) {
    return {.rising = BoundedExp(((at[1] + cell.log_x) / 2) - at[0]),
            .falling = BoundedExp((at[1] - cell.log_x) / 2)};
  }

  Coordinates Scales(const Coordinates& at) const override { return {std::min(Width(at), 1.0), 1}; }
};

}  // namespace

std::unique_ptr<RowDensity> InverseGaussianDensity(const v1::ModelSpec& spec) {
  return CensorIfAsked(spec, std::make_unique<InverseGaussianRows>());
}

// The method of Michael, Schucany and Haas (1976): picks one of the two roots x of
// (x - mean)^2 / (mean x) = z^2 mean / shape, for a standard normal z.
double DrawInverseGaussian(double mean, double shape, KeyedRandom& random) {
  const double q = std::pow(std::normal_distribution()(random), 2) * mean / shape;
  const double larger = 1 + (q / 2) + std::sqrt(q * (1 + (q / 4)));
  return AboveZero(mean * (random.Uniform() * (1 + larger) < 1 ? larger : 1 / larger));
}

}  // namespace emfold
