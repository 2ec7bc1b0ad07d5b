#include "worker/model/densities/beta_density.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/math/tails.h"
#include "worker/model/node/predictors.h"
#include "worker/model/predictors/censored.h"

namespace emfold {
namespace {

// x^2 trigamma(x), which stays finite for a tiny x.
double ScaledTrigamma(double x) { return 1 + (x * x * Trigamma(x + 1)); }

class BetaRows final : public ContinuousDensity {
 public:
  explicit BetaRows(bool eta_is_logit) : eta_is_logit_(eta_is_logit) {}

  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {Link{.coordinate = 0, .function = Link::Function::kLog},
                                          Link{.coordinate = 1, .function = Link::Function::kLog}};
    return kLinks;
  }
  std::vector<ParameterInfo> shared_parameters() const override {
    return {{.name = "precision",
             .role = ParameterRole::kSpread,
             .domain = Domain::kPositive,
             .leads_split = true}};
  }

  bool Admits(double x) const override { return x > 0 && x < 1; }
  double spread_power() const override { return -1; }

  double Width(const Coordinates& at) const override {
    const auto [alpha, beta] = ShapesAt(at);
    return std::sqrt((1 / alpha) + (1 / beta));
  }

  double CellsPerEta(const Coordinates& at) const override {
    const auto [alpha, beta] = ShapesAt(at);
    return alpha / (alpha + beta) * beta / (alpha + beta);
  }

  Limits LimitsAt(const Coordinates& /*at*/, const ColumnSummary& /*column*/) const override {
    Limits limits;
    limits.most[1] = std::log(kMaxTotalConcentration);
    return limits;
  }

  // The method of moments.
  Coordinates Guess(const ColumnSummary& column) const override {
    const double mean = Admits(column.mean) ? column.mean : 0.5;
    const double precision =
        std::clamp((mean * (1 - mean) / column.Scale()) - 1, 0.1, kMaxTotalConcentration / 10);
    if (eta_is_logit_) return {std::log(mean / (1 - mean)), std::log(precision)};
    return {std::log(mean * precision), std::log((1 - mean) * precision)};
  }

  void Score(const Rows& rows, double* scores) const override {
    ScoreEach(rows, scores, [&](Cell cell, double eta) {
      const auto [alpha, beta] = ShapesAt({eta, rows.shared[1]});
      return ((alpha - 1) * cell.log_x) + ((beta - 1) * std::log1p(-cell.x)) - LogBeta(alpha, beta);
    });
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    DifferentiateEach(rows, derivatives, [&](Cell cell, double eta) {
      const Shapes shapes = ShapesAt({eta, rows.shared[1]});
      const RowDerivatives in_logs = InLogShapes(cell, shapes);
      return eta_is_logit_ ? InMeanAndPrecision(in_logs, shapes) : in_logs;
    });
  }

  double LogTail(Cell cell, const Coordinates& at, Tail tail) const override {
    const auto [alpha, beta] = ShapesAt(at);
    return tail == Tail::kLower ? LogIncompleteBeta(alpha, beta, cell.x, 1 - cell.x)
                                : LogIncompleteBeta(beta, alpha, 1 - cell.x, cell.x);
  }

  double Mean(const Coordinates& at, double /*trials*/) const override {
    const auto [alpha, beta] = ShapesAt(at);
    return alpha / (alpha + beta);
  }

  double Sample(const Coordinates& at, double /*trials*/, KeyedRandom& random) const override {
    return DrawShares(ShapesAt(at), random)[0];
  }

 private:
  // Alpha and beta.
  using Shapes = std::array<double, 2>;

  Shapes ShapesAt(const Coordinates& at) const {
    if (!eta_is_logit_) return {BoundedExp(at[0]), BoundedExp(at[1])};
    const double odds = BoundedExp(at[0]);
    const double beta = BoundedExp(at[1]) / (1 + odds);
    return {odds * beta, beta};
  }

  static RowDerivatives InLogShapes(Cell cell, Shapes shapes) {
    const auto [alpha, beta] = shapes;
    const double total = alpha + beta;
    const double digamma = Digamma(total);
    const double shared = ScaledTrigamma(total);
    const double mean = alpha / total;
    const double rest = beta / total;
    const double of_alpha = alpha * (digamma - Digamma(alpha) + cell.log_x);
    const double of_beta = beta * (digamma - Digamma(beta) + std::log1p(-cell.x));
    return {.gradient = {of_alpha, of_beta},
            .curvature = {ScaledTrigamma(alpha) - (mean * mean * shared) - of_alpha,
                          -mean * rest * shared,
                          ScaledTrigamma(beta) - (rest * rest * shared) - of_beta}};
  }

  // The chain rule. A rise in eta raises log(alpha) by 1 - mean, and lowers log(beta) by the mean.
  static RowDerivatives InMeanAndPrecision(const RowDerivatives& in_logs, Shapes shapes) {
    const double mean = shapes[0] / (shapes[0] + shapes[1]);
    const double rest = shapes[1] / (shapes[0] + shapes[1]);
    const auto& curvature = in_logs.curvature;
    const double of_precision = in_logs.gradient[0] + in_logs.gradient[1];
    const double with_alpha = (rest * curvature[0]) - (mean * curvature[1]);
    const double with_beta = (rest * curvature[1]) - (mean * curvature[2]);
    return {
        .gradient = {(rest * in_logs.gradient[0]) - (mean * in_logs.gradient[1]), of_precision},
        .curvature = {(rest * with_alpha) - (mean * with_beta) + (mean * rest * of_precision),
                      with_alpha + with_beta, curvature[0] + (2 * curvature[1]) + curvature[2]}};
  }

  Coordinates Scales(const Coordinates& at) const override {
    const double width = std::min(Width(at), 1.0);
    return {width, eta_is_logit_ ? 1 : width};
  }

  bool eta_is_logit_;
};

}  // namespace

std::unique_ptr<RowDensity> BetaDensity(const v1::ModelSpec& spec) {
  return CensorIfAsked(spec, std::make_unique<BetaRows>(HasPredictors(spec)));
}

}  // namespace emfold
