#include "worker/model/families/dirichlet.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "worker/model/densities/beta_density.h"
#include "worker/model/family_parts/feature_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/continuous.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

// Shares that were rounded for a report may miss a sum of 1 by this much. They are rescaled.
constexpr double kSumTolerance = 0.02 + 1e-9;

double Sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// The base of Beta and Dirichlet. The features are 1, the log of each share, and a remainder that
// holds the rest of the log-density. The parameters are the concentrations.
class Shares : public FeatureNode, public Continuous {
 public:
  void Prepare(const double* concentrations, double* factors) const final {
    factors[0] = LogGamma(Sum({concentrations, size_}));
    for (size_t j = 0; j < size_; ++j) {
      factors[0] -= LogGamma(concentrations[j]);
      factors[1 + j] = concentrations[j] - 1;
    }
    factors[1 + size_] = 1;
    std::copy_n(concentrations, size_, factors + size_ + 2);
  }

  bool Update(const UpdateGroup& group) const final {
    bool floored = false;
    group.ForEachSet(0, [&](Members sharing) { floored = Fit(sharing) || floored; });
    return floored;
  }

  void Gradient(const double* statistics, const double* concentrations,
                double* gradient) const final {
    ConcentrationGradient({concentrations, size_}, statistics, gradient);
  }

  void ExpectStatistics(const double* concentrations, double* statistics) const final {
    ExpectLogShares({concentrations, size_}, statistics);
  }

  void Guess(const DataProfile& /*data_profile*/, double* concentrations) const final {
    std::fill_n(concentrations, size_, 1.0);
  }

  std::vector<double> Spread(const double* concentrations) const final {
    const double total = Sum({concentrations, size_});
    std::vector<double> variances(place().end_input - place().first_input);
    for (size_t j = 0; j < variances.size(); ++j) {
      variances[j] =
          concentrations[j] * (total - concentrations[j]) / (total * total * (total + 1));
    }
    return variances;
  }

  // All the variances scale with 1 / (total + 1), so widening stops when the first of them reaches
  // its entry of `least`.
  bool RaiseSpread(std::span<const double> least, double* concentrations) const final {
    const std::vector<double> variances = Spread(concentrations);
    const double total = Sum({concentrations, size_});
    double max_total = 1;
    for (size_t j = 0; j < least.size(); ++j)
      max_total = std::max(max_total, ((total + 1) * variances[j] / least[j]) - 1);
    if (total <= max_total) return false;
    for (double& concentration : std::span(concentrations, size_))
      concentration *= max_total / total;
    return true;
  }

 protected:
  explicit Shares(int size)
      : FeatureNode({.features = size + 2,
                     .statistics = size + 1,
                     .further_coefficients = size,
                     .working_lines = 1}),
        size_(size) {}

  int size() const { return static_cast<int>(size_); }

  // Which of the family's parameters holds this concentration.
  virtual int ParameterOf(int share) const = 0;

  std::vector<double> DrawAll(int copy, Draw& draw) const {
    return DrawShares({Parameters(draw, copy), size_}, draw.random);
  }

 private:
  bool Fit(Members sharing) const {
    const double weight = SumOf(sharing, 0);
    if (weight <= 0) return false;
    const Member& first = sharing[0];
    std::vector<double> fitted(first.parameters, first.parameters + size_);
    std::vector<double> mean_logs(size_);
    for (int j = 0; j < size(); ++j)
      mean_logs[j] = first.held.Has(ParameterOf(j)) ? std::nan("") : SumOf(sharing, 1 + j) / weight;
    const bool floored = FitConcentrations(mean_logs, fitted);
    for (const Member& member : sharing) std::ranges::copy(fitted, member.parameters);
    return floored &&
           !std::ranges::all_of(first.data_profile->columns, &ColumnSummary::is_constant);
  }

  size_t size_;
};

double LogOfComplement(double x) { return std::log1p(-x); }

class Beta final : public Shares {
 public:
  explicit Beta(NodeConfig& /*config*/) : Shares(2) {}

  void Sample(int copy, Draw& draw) const override {
    draw.Set(Input(), {.number = DrawAll(copy, draw)[0]});
  }

 private:
  int ParameterOf(int share) const override { return share; }
  double Mean(const double* parameters, int /*column*/) const override {
    return parameters[0] / (parameters[0] + parameters[1]);
  }

  void SharedFeatures(const Block& block, Tile lines) const override {
    const double* x = block.Numbers(Input()).values;
    for (int i = 0; i < block.rows; ++i) {
      const bool usable = x[i] > 0 && x[i] < 1;
      lines[0][i] = usable ? 1 : 0;
      lines[1][i] = usable ? block.DerivedAt(Input(), i, 0) : 0;
      lines[2][i] = usable ? block.DerivedAt(Input(), i, 1) : 0;
      lines[3][i] = usable ? 0 : MissingOrImpossible(x[i]);
    }
  }
};

class Dirichlet final : public Shares {
 public:
  explicit Dirichlet(NodeConfig& config) : Shares(config.spec().columns_size()) {}

  void Sample(int copy, Draw& draw) const override {
    for (int j = 0; const double share : DrawAll(copy, draw))
      draw.Set(Input(j++), {.number = share});
  }

 private:
  int ParameterOf(int /*share*/) const override { return 0; }
  double Mean(const double* concentrations, int column) const override {
    return concentrations[column] / Sum(std::span(concentrations, size()));
  }
  int remainder() const { return size() + 1; }
  // A line with the log of what a row's missing shares add up to, or NaN if it has none.
  int log_of_rest() const { return size() + 2; }

  struct Row {
    double sum = 0;
    int missing = 0;
    bool usable = true;
  };

  Row Inspect(const Block& block, int i) const {
    Row row;
    for (int j = 0; j < size(); ++j) {
      const double x = block.NumberAt(Input(j), i);
      row.missing += std::isnan(x) ? 1 : 0;
      row.sum += std::isnan(x) ? 0 : x;
      if (x <= 0) row.usable = false;
    }
    const bool adds_up =
        row.missing > 0 ? row.sum > 0 && row.sum < 1 : std::abs(row.sum - 1) <= kSumTolerance;
    row.usable = row.usable && adds_up;
    return row;
  }

  // The missing shares divide the rest in proportion to their concentrations.
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    for (int j = 0; j < size(); ++j) {
      ForEachMissing(frame, j, weights, [&](int copy, int64_t cell, double weight) {
        const auto i = static_cast<int>(cell - frame.block.offset);
        const double* concentrations = Parameters(frame, copy);
        const double share = concentrations[j] / SumOfMissing(concentrations, frame.block, i);
        imputer.AddNumber(Input(j), cell, weight, share * (1 - Inspect(frame.block, i).sum));
      });
    }
  }

  double SumOfMissing(const double* concentrations, const Block& block, int i) const {
    double sum = 0;
    for (int j = 0; j < size(); ++j) sum += block.IsMissing(Input(j), i) ? concentrations[j] : 0;
    return sum;
  }

  void SharedFeatures(const Block& block, Tile lines) const override {
    for (int i = 0; i < block.rows; ++i) {
      const auto [sum, missing, usable] = Inspect(block, i);
      const double log_sum = usable && missing == 0 ? std::log(sum) : 0;
      lines[0][i] = usable ? 1 : 0;
      for (int j = 0; j < size(); ++j)
        lines[1 + j][i] = usable ? block.DerivedAt(Input(j), i) - log_sum : 0;
      lines[remainder()][i] = usable || missing == size() ? 0 : kImpossible;
      lines[log_of_rest()][i] = usable && missing > 0 ? std::log1p(-sum) : std::nan("");
    }
  }

  // The missing shares together are one share, with the sum of their concentrations. Their features
  // are the expected logs, and the remainder turns the linear form into that marginal density.
  void OwnFeatures(const Block& block, const double* coefficients, Tile lines) const override {
    const double* concentrations = coefficients + size() + 2;
    for (int i = 0; i < block.rows; ++i) {
      const double log_rest = lines[log_of_rest()][i];
      if (std::isnan(log_rest)) continue;
      const double together = SumOfMissing(concentrations, block, i);
      double correction = ((together - 1) * log_rest) - LogGamma(together);
      for (int j = 0; j < size(); ++j) {
        if (!block.IsMissing(Input(j), i)) continue;
        lines[1 + j][i] = log_rest + Digamma(concentrations[j]) - Digamma(together);
        correction += LogGamma(concentrations[j]) - ((concentrations[j] - 1) * lines[1 + j][i]);
      }
      lines[remainder()][i] = correction;
    }
  }
};

std::vector<ParameterInfo> DirichletParameters(const v1::ModelSpec& spec) {
  return {{.name = "concentration",
           .shape = {spec.columns_size()},
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .leads_split = true}};
}

std::vector<ParameterInfo> BetaParameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "alpha",
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .ties_alone = false,
           .leads_split = true},
          {.name = "beta",
           .role = ParameterRole::kSpread,
           .domain = Domain::kPositive,
           .ties_alone = false}};
}

constexpr RegressionForm kBetaForm = {
    .parameters = BetaParameters, .make = Make<Beta>, .density = BetaDensity};

}  // namespace

// At the maximum digamma(a_j) = digamma(total) + mean(log x_j), which leaves one unknown.
bool FitConcentrations(std::span<const double> mean_logs, std::span<double> concentrations) {
  const auto total_is_too_small = [&](double log_total) {
    const double digamma = Digamma(std::exp(log_total));
    for (size_t j = 0; j < mean_logs.size(); ++j) {
      if (!std::isnan(mean_logs[j])) concentrations[j] = InverseDigamma(digamma + mean_logs[j]);
    }
    return Sum(concentrations) > std::exp(log_total);
  };
  if (total_is_too_small(std::log(kMaxTotalConcentration))) return true;
  total_is_too_small(Bisect(total_is_too_small, std::log(1e-6), std::log(kMaxTotalConcentration)));
  return false;
}

void ExpectLogShares(std::span<const double> concentrations, double* sums) {
  const double of_total = Digamma(Sum(concentrations));
  for (size_t j = 0; j < concentrations.size(); ++j)
    sums[1 + j] = sums[0] * (Digamma(concentrations[j]) - of_total);
}

void ConcentrationGradient(std::span<const double> concentrations, const double* sums,
                           double* gradient) {
  const double of_total = Digamma(Sum(concentrations));
  for (size_t j = 0; j < concentrations.size(); ++j)
    gradient[j] = sums[1 + j] - (sums[0] * (Digamma(concentrations[j]) - of_total));
}

Family DirichletFamily() {
  return {.name = "dirichlet",
          .kind = Family::Kind::kVector,
          .parameters = DirichletParameters,
          .make = Make<Dirichlet>,
          .least_columns = 2,
          .admits = AdmitsPositive,
          .derived = {LogOfPositive},
          .support = "shares above 0 that add up to 1"};
}

Family BetaFamily() {
  return {.name = "beta",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kBetaForm>,
          .make = MakeRegression<kBetaForm>,
          .settings = {kCensoredSetting, kGivenSetting, kLagsSetting},
          .admits = [](double x, const v1::ModelSpec&) { return x > 0 && x < 1; },
          .derived = {LogOfPositive, LogOfComplement},
          .support = "a number above 0 and below 1"};
}

}  // namespace emfold
