// The dispersion r has no sufficient statistics, so each M-step maximises a lower bound on the
// objective, which cannot lower the objective itself.
//
// The hard part is the sum of log(r + j) over the rows and over j < x. When r becomes r', its
// change is a sum of terms log(1 + c e) with c in [0, 1], in either of two ways:
//
//   c = r / (r + j),  e = r' / r - 1     tight for counts far above r
//   c = j / (r + j),  e = r / r' - 1     tight for counts far below r; log(r' / r) is taken out
//
// Each term is at least c e - c^2 RemainderBound(e). That is exact to second order, and needs only
// the sums of c and c^2.
#include "worker/model/families/negative_binomial.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "worker/kernels/elementwise.h"
#include "worker/model/densities/negative_binomial_density.h"
#include "worker/model/family_parts/feature_node.h"
#include "worker/model/family_parts/negative_binomial_terms.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/family_parts/zero_truncated.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kMean, kDispersion };

// The shares are the sums of j / (r + j), and the complements those of r / (r + j). Either would
// cancel if it were taken from the other.
enum Feature : uint8_t {
  kPresent,
  kCount,
  kShares,
  kSquaredShares,
  kComplements,
  kSquaredComplements,
  kLogDensity,
  kFeatures,
};

// After the factors come the parameters, and then a table with the features from kShares on for
// each count under kTabledCounts.
constexpr int kParameters = kFeatures;
constexpr int kTable = kParameters + 2;
constexpr int kOwnFeatures = kFeatures - kShares;

double RemainderBound(double e) { return e >= 0 ? e * e / 2 : e - std::log1p(e); }

// A lower bound on the gain from multiplying the dispersion by exp(step).
double GainBound(const Member& member, double step, bool counts_are_large) {
  const double* sums = member.statistics;
  const double mean = member.parameters[kMean];
  const double r = member.centre[kDispersion] * std::exp(step);
  const double old = member.centre[kDispersion];
  const double zeros =
      sums[kPresent] * ((old * std::log1p(mean / old)) - (r * std::log1p(mean / r)));
  const double e = std::expm1(counts_are_large ? step : -step);
  const double moved = (counts_are_large ? old : mean) / (old + mean);
  const int first = counts_are_large ? kComplements : kShares;
  return zeros - (sums[kCount] * std::log1p(moved * e)) + (sums[first] * e) -
         (sums[first + 1] * RemainderBound(e));
}

void UpdateDispersion(Members sharing) {
  if (SumOf(sharing, kCount) <= 0) return;
  const double old = sharing[0].centre[kDispersion];
  const double largest = MaxDispersion(SumOf(sharing, kCount) / SumOf(sharing, kPresent));
  if (old > 100 * largest) {
    // At such a large starting value the objective is too flat to follow.
    SetAll(sharing, kDispersion, largest);
    return;
  }
  const double furthest = std::clamp(std::log(largest / old), 0.0, 2.0);
  const bool counts_are_large = SumOf(sharing, kShares) > SumOf(sharing, kComplements);
  const auto gain = [&](double step) {
    double sum = 0;
    for (const Member& member : sharing) sum += GainBound(member, step, counts_are_large);
    return sum;
  };
  const double nearest = std::clamp(std::log(kMinDispersion / old), -2.0, 0.0);
  SetAll(sharing, kDispersion, old * std::exp(MaximiseStep(gain, nearest, furthest)));
}

// 1 if the terms j / (r + j) are all the same, and less the more widely they are spread.
double UniformityOf(const double* sums) {
  const int smaller = sums[kShares] < sums[kComplements] ? kShares : kComplements;
  return std::clamp(
      (sums[smaller] - sums[smaller + 1]) * sums[kCount] / (sums[kShares] * sums[kComplements]),
      0.0, 1.0);
}

// The inverse of UniformityOf: sets the sums of squares that have this uniformity.
void SetSquares(double uniformity, double* sums) {
  const double products = uniformity * sums[kShares] * sums[kComplements] / sums[kCount];
  sums[kSquaredShares] = sums[kShares] - products;
  sums[kSquaredComplements] = sums[kComplements] - products;
}

class NegativeBinomial : public FeatureNode, public CountDistribution {
 public:
  explicit NegativeBinomial(NodeConfig& /*config*/)
      : FeatureNode({.features = kFeatures,
                     .statistics = kLogDensity,
                     .further_coefficients = 2 + (kTabledCounts * kOwnFeatures)}) {}

  void Prepare(const double* parameters, double* coefficients) const override {
    coefficients[kLogDensity] = 1;
    std::copy_n(parameters, 2, coefficients + kParameters);
    const double r = parameters[kDispersion];
    std::array<double, kLogDensity - kShares> sums = {};
    double* entry = coefficients + kTable;
    double log_density = LogNegativeBinomial(0, parameters[kMean], r);
    for (int x = 0; x < kTabledCounts; ++x) {
      entry = std::ranges::copy(sums, entry).out;
      *entry++ = log_density;
      log_density += std::log(RatioOfNext(parameters, x));
      const double share = x / (r + x);
      const double complement = r / (r + x);
      const std::array terms = {share, share * share, complement, complement * complement};
      std::ranges::transform(sums, terms, sums.begin(), std::plus());
    }
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(kMean, [](Members sharing) {
      const double weight = SumOf(sharing, kPresent);
      if (weight > 0) SetAll(sharing, kMean, SumOf(sharing, kCount) / weight);
    });
    group.ForEachFree(kDispersion, UpdateDispersion);
    return false;
  }

  void Gradient(const double* sums, const double* parameters, double* gradient) const override {
    const double mean = parameters[kMean];
    if (mean == 0) return;
    const double r = parameters[kDispersion];
    gradient[kMean] = ((sums[kCount] / mean) - sums[kPresent]) * r / (r + mean);
    gradient[kDispersion] = (((sums[kCount] * mean / (r + mean)) - sums[kShares]) / r) -
                            (sums[kPresent] * Deviance(r, r + mean));
  }

  void Confine(const Member& member) const override {
    double& r = member.parameters[kDispersion];
    const double stepped = member.centre[kDispersion];
    r = std::clamp(r, std::min(stepped, kMinDispersion), std::max(stepped, MaxDispersion(0)));
  }

  // The odds of each term, j / r, are proportional to 1 / r. The odds of the sums are proportional
  // to (1 / r)^uniformity, and the uniformity is assumed not to change. That is exact to first
  // order.
  void Recentre(const Member& member, double* moved) const override {
    const double* sums = member.statistics;
    const double ratio = member.centre[kDispersion] / member.parameters[kDispersion];
    if (ratio == 1 || sums[kShares] <= 0) return;
    const double uniformity = UniformityOf(sums);
    const double odds = sums[kShares] / sums[kComplements] * std::pow(ratio, uniformity);
    moved[kComplements] = sums[kCount] / (1 + odds);
    moved[kShares] = odds * moved[kComplements];
    SetSquares(uniformity, moved);
  }

  // The expected derivative of the log-density in r is 0, which gives the complements. The sums of
  // squares affect only the length of a step.
  void ExpectStatistics(const double* parameters, double* sums) const override {
    const double uniformity = sums[kShares] > 0 ? UniformityOf(sums) : 0.5;
    const double mean = parameters[kMean];
    sums[kCount] = mean > 0 ? sums[kPresent] * Mean(parameters, 0) : 0;
    if (sums[kCount] == 0) {
      std::fill(sums + kShares, sums + kLogDensity, 0.0);
      return;
    }
    sums[kComplements] = sums[kCount] * std::min(-LogOfZero(parameters) / mean, 1.0);
    sums[kShares] = sums[kCount] - sums[kComplements];
    SetSquares(uniformity, sums);
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    draw.Set(Input(), {.number = DrawNegativeBinomial(parameters[kMean], parameters[kDispersion],
                                                      draw.random)});
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    parameters[kMean] = std::max(data_profile.columns[0].mean, 1.0);
    parameters[kDispersion] =
        std::clamp(std::pow(parameters[kMean], 2) / data_profile.columns[0].Scale(), 0.01,
                   MaxDispersion(parameters[kMean]));
  }

  double Mean(const double* parameters, int /*column*/) const override { return parameters[kMean]; }

  double LogOfZero(const double* parameters) const override {
    return LogNegativeBinomial(0, parameters[kMean], parameters[kDispersion]);
  }
  void AddZeros(double weight, double* statistics) const override { statistics[0] += weight; }
  double RatioOfNext(const double* parameters, double x) const override {
    const double r = parameters[kDispersion];
    return (r + x) / (r + parameters[kMean]) * parameters[kMean] / (x + 1);
  }

 private:
  void SharedFeatures(const Block& block, Tile lines) const override {
    kernels::MarkCounts(block.Numbers(Input()).values, block.rows,
                        {.present = lines[kPresent], .base_measure = lines[kLogDensity]},
                        lines[kCount]);
  }

  void OwnFeatures(const Block& block, const double* coefficients, Tile lines) const override {
    const double* parameters = coefficients + kParameters;
    const double r = parameters[kDispersion];
    const LargeCountShares large_counts(r);
    for (int i = 0; i < block.rows; ++i) {
      if (lines[kPresent][i] == 0) {
        // Its log-density is the base measure that is there already.
        for (int f = kShares; f < kLogDensity; ++f) lines[f][i] = 0;
        continue;
      }
      const double x = lines[kCount][i];
      if (x < kTabledCounts) {
        const double* entry = coefficients + kTable + (static_cast<int64_t>(x) * kOwnFeatures);
        for (int f = 0; f < kOwnFeatures; ++f) lines[kShares + f][i] = entry[f];
        continue;
      }
      lines[kLogDensity][i] = LogNegativeBinomial(x, parameters[kMean], r);
      const ShareSums sums = large_counts.Of(x);
      lines[kShares][i] = sums.shares;
      lines[kSquaredShares][i] = sums.squared_shares;
      lines[kComplements][i] = sums.complements;
      lines[kSquaredComplements][i] = sums.squared_complements;
    }
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "mean",
           .role = ParameterRole::kLocation,
           .domain = Domain::kNonNegative,
           .ties_alone = false},
          {.name = "dispersion", .role = ParameterRole::kShape, .domain = Domain::kPositive}};
}

constexpr RegressionForm kForm = {.parameters = Parameters,
                                  .make = MakeCounts<NegativeBinomial>,
                                  .density = NegativeBinomialDensity};

}  // namespace

Family NegativeBinomialFamily() {
  return {.name = "negative_binomial",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kExposureSetting, kGivenSetting, kLagsSetting, kZeroTruncatedSetting},
          .is_discrete = true,
          .relative_cost = 6,
          .admits = AdmitsCount,
          .support = "a whole number, 0 or more"};
}

}  // namespace emfold
