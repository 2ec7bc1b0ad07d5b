#include "worker/model/densities/gamma_density.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <span>
#include <vector>

#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/math/tails.h"
#include "worker/model/node/predictors.h"
#include "worker/model/predictors/censored.h"

namespace emfold {
namespace {

class GammaRows final : public ContinuousDensity {
 public:
  explicit GammaRows(bool eta_is_log_mean) : eta_is_log_mean_(eta_is_log_mean) {}

  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {
        Link{.coordinate = 1, .function = Link::Function::kLog},
        Link{.coordinate = 0, .function = Link::Function::kMinusLog}};
    return kLinks;
  }
  std::vector<ParameterInfo> shared_parameters() const override {
    return {{.name = "shape",
             .role = ParameterRole::kSpread,
             .domain = Domain::kPositive,
             .leads_split = true}};
  }

  bool Admits(double x) const override { return x > 0; }
  double Width(const Coordinates& at) const override { return std::exp(-at[1] / 2); }
  double spread_power() const override { return -1; }
  double CellsPerEta(const Coordinates& at) const override { return Mean(at, 0); }

  Limits LimitsAt(const Coordinates& at, const ColumnSummary& column) const override {
    Limits limits;
    limits.most[1] = std::log(SharpnessLimit(Mean(at, 0), column));
    return limits;
  }

  Coordinates Guess(const ColumnSummary& column) const override {
    const double mean = PositiveMean(column);
    Coordinates at = {0, std::log(std::max(mean * mean / column.Scale(), 1e-3))};
    at[0] = std::log(mean) - Offset(at);
    return at;
  }

  void Score(const Rows& rows, double* scores) const override {
    const double shape = std::exp(rows.shared[1]);
    const double constant = StirlingGap(shape);
    ScoreEach(rows, scores, [&](Cell cell, double eta) {
      const double t = LogRatio(cell, eta + Offset(rows.shared));
      return constant - (shape * (std::expm1(t) - t)) - cell.log_x;
    });
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    const double shape = std::exp(rows.shared[1]);
    const double expected_deviance = LogMinusDigamma(shape);
    const double information = 1 + (shape * ((shape * Trigamma(shape + 1)) - 1));
    DifferentiateEach(rows, derivatives, [&](Cell cell, double eta) {
      const double t = LogRatio(cell, eta + Offset(rows.shared));
      const double gap = std::expm1(t);
      const double of_mean = shape * gap;
      const double of_shape = shape * (expected_deviance - (gap - t));
      if (eta_is_log_mean_) {
        return RowDerivatives{.gradient = {of_mean, of_shape},
                              .curvature = {shape + of_mean, -of_mean, information - of_shape}};
      }
      return RowDerivatives{
          .gradient = {of_mean, of_shape + of_mean},
          .curvature = {shape + of_mean, shape, information - of_shape + shape - of_mean}};
    });
  }

  double LogTail(Cell cell, const Coordinates& at, Tail tail) const override {
    const double shape = std::exp(at[1]);
    const double scaled = shape * BoundedExp(cell.log_x - at[0] - Offset(at));
    return tail == Tail::kLower ? LogLowerGamma(shape, scaled) : LogUpperGamma(shape, scaled);
  }

  double Mean(const Coordinates& at, double /*trials*/) const override {
    return BoundedExp(at[0] + Offset(at));
  }

  double Sample(const Coordinates& at, double trials, KeyedRandom& random) const override {
    const double shape = std::exp(at[1]);
    return AboveZero(std::gamma_distribution(shape)(random) / shape * Mean(at, trials));
  }

 private:
  // log(mean) - eta.
  double Offset(const Coordinates& at) const { return eta_is_log_mean_ ? 0 : at[1]; }

  static double LogRatio(Cell cell, double log_mean) {
    return std::min(cell.log_x - log_mean, kMaxExponent);
  }

  Coordinates Scales(const Coordinates& at) const override {
    const double width = std::min(Width(at), 1.0);
    return {width, eta_is_log_mean_ ? 1 : width};
  }

  bool eta_is_log_mean_;
};

}  // namespace

std::unique_ptr<RowDensity> GammaDensity(const v1::ModelSpec& spec) {
  return CensorIfAsked(spec, std::make_unique<GammaRows>(HasPredictors(spec)));
}

}  // namespace emfold
