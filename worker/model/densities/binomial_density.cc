#include "worker/model/densities/binomial_density.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <span>

#include "worker/kernels/counts.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/family.h"
#include "worker/model/predictors/count_density.h"

namespace emfold {
namespace {

class LogitRows : public CountDensity {
 public:
  int working_lines() const final { return 1; }

  void Score(const Rows& rows, double* scores) const override {
    kernels::AddBinomialScores({.rows = rows.rows, .cells = rows.cells, .eta = rows.eta},
                               Trials(rows), scores);
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const final {
    kernels::DifferentiateBinomial(
        {.rows = rows.rows, .cells = rows.cells, .eta = rows.eta}, Trials(rows),
        {.gradient = derivatives.gradient[0], .curvature = derivatives.curvature[0]});
  }

 protected:
  static double Probability(const Coordinates& at) { return 1 / (1 + BoundedExp(-at[0])); }
  static double LogOfFailure(const Coordinates& at) { return -std::log1p(BoundedExp(at[0])); }

 private:
  // May fill the working line.
  virtual const double* Trials(const Rows& rows) const = 0;
};

class BinomialRows final : public LogitRows {
 public:
  // Without `trials`, each row has its own.
  explicit BinomialRows(std::optional<double> trials) : trials_(trials) {}

  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {
        Link{.coordinate = 0, .function = Link::Function::kLogit}};
    return kLinks;
  }

  Coordinates Guess(const ColumnSummary& column) const override {
    if (!trials_) return {0};
    const double share = std::clamp(column.mean / *trials_, 1e-6, 1 - 1e-6);
    return {std::log(share / (1 - share))};
  }

  void Score(const Rows& rows, double* scores) const override {
    LogitRows::Score(rows, scores);
    if (trials_ == 1.0) return;
    const double* trials = Trials(rows);
    for (int i = 0; i < rows.rows; ++i) {
      if (IsCount(rows.cells[i]) && rows.cells[i] <= trials[i])
        scores[i] += LogChoose(trials[i], rows.cells[i]);
    }
  }

  double Mean(const Coordinates& at, double trials) const override {
    return trials_.value_or(trials) * Probability(at);
  }
  double Sample(const Coordinates& at, double trials, KeyedRandom& random) const override {
    const auto count = static_cast<int64_t>(trials_.value_or(trials));
    return static_cast<double>(std::binomial_distribution<int64_t>(count, Probability(at))(random));
  }
  double LogOfZero(const Coordinates& at, double trials) const override {
    return trials_.value_or(trials) * LogOfFailure(at);
  }
  double RatioOfNext(const Coordinates& at, double trials, double x) const override {
    return (trials_.value_or(trials) - x) / (x + 1) * BoundedExp(at[0]);
  }

 private:
  const double* Trials(const Rows& rows) const override {
    if (!trials_) return rows.trials;
    std::fill_n(rows.temporary[0], rows.rows, *trials_);
    return rows.temporary[0];
  }

  std::optional<double> trials_;
};

class GeometricRows final : public LogitRows {
 public:
  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {
        Link{.coordinate = 0, .function = Link::Function::kMinusLogit}};
    return kLinks;
  }

  Coordinates Guess(const ColumnSummary& column) const override {
    return {std::log(PositiveMean(column))};
  }

  double Mean(const Coordinates& at, double /*trials*/) const override { return BoundedExp(at[0]); }
  double Sample(const Coordinates& at, double /*trials*/, KeyedRandom& random) const override {
    return std::floor(std::log(random.Uniform()) / -std::log1p(BoundedExp(-at[0])));
  }
  double LogOfZero(const Coordinates& at, double /*trials*/) const override {
    return LogOfFailure(at);
  }
  double RatioOfNext(const Coordinates& at, double /*trials*/, double /*x*/) const override {
    return Probability(at);
  }

 private:
  const double* Trials(const Rows& rows) const override {
    for (int i = 0; i < rows.rows; ++i) rows.temporary[0][i] = rows.cells[i] + 1;
    return rows.temporary[0];
  }
};

}  // namespace

std::unique_ptr<RowDensity> BinomialDensity(const v1::ModelSpec& spec) {
  std::optional<double> trials;
  if (TrialsOf(spec) > 0) trials = TrialsOf(spec);
  return TruncateIfAsked(spec, std::make_unique<BinomialRows>(trials));
}

std::unique_ptr<RowDensity> GeometricDensity(const v1::ModelSpec& spec) {
  return TruncateIfAsked(spec, std::make_unique<GeometricRows>());
}

}  // namespace emfold
