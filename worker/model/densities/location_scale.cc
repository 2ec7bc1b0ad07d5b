#include "worker/model/densities/location_scale.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "worker/model/densities/standard_distributions.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/predictors/censored.h"

namespace emfold {
namespace {

// Keeps z^2 and its sums finite.
constexpr double kMaxDistance = 1e100;

// No method is final, because g++ 12 compiles a virtual call to a final method of an abstract class
// in an unnamed namespace as unreachable.
class LocationScale : public ContinuousDensity {
 public:
  bool Admits(double x) const override { return !takes_logs_ || x > 0; }
  double Width(const Coordinates& at) const override { return std::exp(LogWidth(at)); }
  double spread_power() const override { return spread_power_; }
  double CellsPerEta(const Coordinates& at) const override {
    return takes_logs_ ? BoundedExp(at[0]) : 1;
  }

  Limits LimitsAt(const Coordinates& at, const ColumnSummary& column) const override {
    const double least_square = takes_logs_ ? 1 / SharpnessLimit(BoundedExp(at[0]), column)
                                            : kVarianceFloor * column.Scale();
    Limits limits;
    (spread_power_ > 0 ? limits.least : limits.most)[1] = std::log(least_square) / spread_power_;
    return limits;
  }

  void Score(const Rows& rows, double* scores) const override {
    const double log_width = LogWidth(rows.shared);
    const double inverse_width = std::exp(-log_width);
    ScoreEach(rows, scores, [&](Cell cell, double eta) {
      return standard_->log_density(Standardise(cell, eta, inverse_width)).value - log_width -
             (takes_logs_ ? cell.log_x : 0);
    });
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    const double inverse_width = 1 / Width(rows.shared);
    DifferentiateEach(rows, derivatives, [&](Cell cell, double eta) {
      const double z = Standardise(cell, eta, inverse_width);
      RowDerivatives row = InCoordinates(standard_->log_density(z), z, inverse_width);
      row.gradient[1] -= spread_power_ / 2;
      return row;
    });
  }

  double LogTail(Cell cell, const Coordinates& at, Tail tail) const override {
    return TailAt(Standardise(cell, at[0], 1 / Width(at)), tail).value;
  }

  RowDerivatives DifferentiateTail(Cell cell, const Coordinates& at, Tail tail) const override {
    const double inverse_width = 1 / Width(at);
    const double z = Standardise(cell, at[0], inverse_width);
    return InCoordinates(TailAt(z, tail), z, inverse_width);
  }

  double Mean(const Coordinates& at, double /*trials*/) const override { return at[0]; }

  double Sample(const Coordinates& at, double /*trials*/, KeyedRandom& random) const override {
    const double y = at[0] + (Width(at) * standard_->draw(random));
    return takes_logs_ ? BoundedExp(y) : y;
  }

 protected:
  struct Form {
    const StandardDistribution* standard;
    double spread_power;
    bool takes_logs = false;
  };

  explicit LocationScale(Form form)
      : standard_(form.standard), spread_power_(form.spread_power), takes_logs_(form.takes_logs) {}

 private:
  double LogWidth(const Coordinates& at) const { return spread_power_ / 2 * at[1]; }

  double Standardise(Cell cell, double eta, double inverse_width) const {
    return std::clamp(((takes_logs_ ? cell.log_x : cell.x) - eta) * inverse_width, -kMaxDistance,
                      kMaxDistance);
  }

  TaylorTerms TailAt(double z, Tail tail) const {
    return tail == Tail::kLower ? standard_->log_lower_tail(z) : standard_->log_upper_tail(z);
  }

  // The chain rule, from z to the coordinates.
  RowDerivatives InCoordinates(TaylorTerms in_z, double z, double inverse_width) const {
    const double half = spread_power_ / 2;
    const double mixed = -half * (in_z.first + (z * in_z.second));
    return {.gradient = {-in_z.first * inverse_width, -half * z * in_z.first},
            .curvature = {-in_z.second * inverse_width * inverse_width, mixed * inverse_width,
                          half * z * mixed}};
  }

  const StandardDistribution* standard_;
  double spread_power_;
  bool takes_logs_;
};

constexpr std::array kLocationAndSpread = {
    RowDensity::Link{.coordinate = 0, .function = RowDensity::Link::Function::kIdentity},
    RowDensity::Link{.coordinate = 1, .function = RowDensity::Link::Function::kLog}};

class GaussianRows final : public LocationScale {
 public:
  GaussianRows() : LocationScale({.standard = &StandardNormal(), .spread_power = 1}) {}

  std::span<const Link> links() const override { return kLocationAndSpread; }
  std::vector<ParameterInfo> shared_parameters() const override {
    return {{.name = "variance", .role = ParameterRole::kSpread, .domain = Domain::kPositive}};
  }
  Coordinates Guess(const ColumnSummary& column) const override {
    return {column.mean, std::log(column.Scale())};
  }
};

class LognormalRows final : public LocationScale {
 public:
  LognormalRows()
      : LocationScale({.standard = &StandardNormal(), .spread_power = 1, .takes_logs = true}) {}

  std::span<const Link> links() const override { return kLocationAndSpread; }
  std::vector<ParameterInfo> shared_parameters() const override {
    return {{.name = "variance_log", .role = ParameterRole::kSpread, .domain = Domain::kPositive}};
  }
  Coordinates Guess(const ColumnSummary& column) const override {
    return {std::log(PositiveMean(column)), 0};
  }
  double Mean(const Coordinates& at, double /*trials*/) const override {
    return BoundedExp(at[0] + (std::exp(at[1]) / 2));
  }
};

class LogisticRows final : public LocationScale {
 public:
  LogisticRows() : LocationScale({.standard = &StandardLogistic(), .spread_power = 2}) {}

  std::span<const Link> links() const override { return kLocationAndSpread; }
  std::vector<ParameterInfo> shared_parameters() const override {
    return {{.name = "scale", .role = ParameterRole::kSpread, .domain = Domain::kPositive}};
  }
  Coordinates Guess(const ColumnSummary& column) const override {
    return {column.mean, std::log(std::sqrt(3 * column.Scale()) / std::numbers::pi)};
  }
};

class WeibullRows final : public LocationScale {
 public:
  WeibullRows()
      : LocationScale(
            {.standard = &StandardExtremeValue(), .spread_power = -2, .takes_logs = true}) {}

  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {Link{.coordinate = 1, .function = Link::Function::kLog},
                                          Link{.coordinate = 0, .function = Link::Function::kLog}};
    return kLinks;
  }
  std::vector<ParameterInfo> shared_parameters() const override {
    return {{.name = "shape",
             .role = ParameterRole::kSpread,
             .domain = Domain::kPositive,
             .leads_split = true}};
  }
  Coordinates Guess(const ColumnSummary& column) const override {
    const double scale = PositiveMean(column);
    return {std::log(scale), std::log(std::max(scale / std::sqrt(column.Scale()), 0.2))};
  }
  double Mean(const Coordinates& at, double /*trials*/) const override {
    return BoundedExp(at[0] + LogGamma(1 + Width(at)));
  }
};

}  // namespace

std::unique_ptr<RowDensity> GaussianDensity(const v1::ModelSpec& spec) {
  return CensorIfAsked(spec, std::make_unique<GaussianRows>());
}

std::unique_ptr<RowDensity> LognormalDensity(const v1::ModelSpec& spec) {
  return CensorIfAsked(spec, std::make_unique<LognormalRows>());
}

std::unique_ptr<RowDensity> LogisticDensity(const v1::ModelSpec& spec) {
  return CensorIfAsked(spec, std::make_unique<LogisticRows>());
}

std::unique_ptr<RowDensity> WeibullDensity(const v1::ModelSpec& spec) {
  return CensorIfAsked(spec, std::make_unique<WeibullRows>());
}

}  // namespace emfold
