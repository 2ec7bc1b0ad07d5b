#include "server/fit/auto/family_fit.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/fit/auto/lattice_mass.h"
#include "worker/model/math/special_functions.h"

namespace emfold {
namespace {

using Base = ColumnFamily::Base;
using Values = std::span<const WeightedValue>;
using std::numbers::pi;

// Beyond this, a shape or a dispersion gains nothing and loses digits.
constexpr double kMaxShape = 1e8;
constexpr int kStepsOfZeroInflation = 20;

// The weighted sum of a term.
double SumOf(Values values, auto term) {
  double sum = 0;
  for (const WeightedValue& x : values) sum += x.weight * term(x);
  return sum;
}

double WeightOf(Values values) {
  return SumOf(values, [](const WeightedValue& /*x*/) { return 1.0; });
}

// a log b, which is 0 if a is.
double TimesLog(double a, double b) { return a > 0 ? a * std::log(b) : 0; }

// The log-likelihood of which of two kinds each cell is.
double FitGate(double first, double second) {
  return TimesLog(first, first / (first + second)) + TimesLog(second, second / (first + second));
}

struct Moments {
  double weight;
  double mean;
  double variance;
};

Moments MomentsOf(Values values, double WeightedValue::* member = &WeightedValue::value) {
  const double weight = WeightOf(values);
  const double mean = SumOf(values, [&](const WeightedValue& x) { return x.*member; }) / weight;
  const double scatter = SumOf(
      values, [&](const WeightedValue& x) { return (x.*member - mean) * (x.*member - mean); });
  return {.weight = weight, .mean = mean, .variance = scatter / weight};
}

// Each of the next functions keeps the variance at or above `least`, as ResolutionFloor does.
struct DensityFit {
  double mean_log_density;
  double variance;
  // The parameters of a skewed family.
  double first = 0;
  double second = 0;
};

DensityFit FitNormal(const Moments& moments, double least) {
  const double variance = std::max(moments.variance, least);
  return {.mean_log_density = -(std::log(2 * pi * variance) + (moments.variance / variance)) / 2,
          .variance = variance};
}

DensityFit FitLognormal(Values values, double least) {
  const Moments logs = MomentsOf(values, &WeightedValue::log_value);
  const double squared_median = std::exp(2 * logs.mean);
  const DensityFit of_logs = FitNormal(logs, least / squared_median);
  return {.mean_log_density = of_logs.mean_log_density - logs.mean,
          .variance = of_logs.variance * squared_median,
          .first = logs.mean,
          .second = of_logs.variance};
}

DensityFit FitGamma(Values values, const Moments& moments, double least) {
  const double mean_log =
      SumOf(values, [](const WeightedValue& x) { return x.log_value; }) / moments.weight;
  const double gap = std::max(std::log(moments.mean) - mean_log, 0.5 / kMaxShape);
  const double squared_mean = moments.mean * moments.mean;
  const double shape = std::min(InverseLogMinusDigamma(gap), squared_mean / least);
  return {.mean_log_density = StirlingGap(shape) - (shape * gap) - mean_log,
          .variance = squared_mean / shape,
          .first = shape,
          .second = shape / moments.mean};
}

DensityFit FitBeta(Values values, const Moments& moments, double least) {
  const double greatest = moments.mean * (1 - moments.mean);
  const double total =
      std::clamp((greatest / std::max(moments.variance, least)) - 1, 0.01, kMaxShape);
  const double alpha = total * moments.mean;
  const double beta = total * (1 - moments.mean);
  const double sum = SumOf(values, [&](const WeightedValue& x) {
    return ((alpha - 1) * x.log_value) + ((beta - 1) * std::log1p(-x.value));
  });
  return {.mean_log_density = (sum / moments.weight) - LogBeta(alpha, beta),
          .variance = greatest / (total + 1),
          .first = alpha,
          .second = beta};
}

double FitPlainDensity(Base base, Values values, double resolution) {
  if (values.empty()) return 0;
  const Moments moments = MomentsOf(values);
  const double least = resolution * resolution / (2 * pi);
  const auto score = [&](const DensityFit& fit) {
    double log_mass = LogMassOnLattice(fit.variance, resolution);
    if (base != Base::kGaussian)
      log_mass = std::max(log_mass, LogMassNearZero(base, fit.first, fit.second, resolution));
    return moments.weight * (fit.mean_log_density + std::log(resolution) - log_mass);
  };
  if (base == Base::kLognormal) return score(FitLognormal(values, least));
  if (base == Base::kGamma) return score(FitGamma(values, moments, least));
  if (base == Base::kBeta) return score(FitBeta(values, moments, least));
  return score(FitNormal(moments, least));
}

// A beta has a point mass beside it for any cells of 1.
double FitDensity(Base base, Values values, double resolution) {
  if (base != Base::kBeta || values.empty() || values.back().value < 1)
    return FitPlainDensity(base, values, resolution);
  const Values others = values.first(values.size() - 1);
  return FitGate(values.back().weight, WeightOf(others)) +
         FitPlainDensity(base, others, resolution);
}

// A Poisson law, or a negative binomial if it has a dispersion.
struct CountLaw {
  double mean = 0;
  double dispersion = 0;

  double LogProbabilityOfZero() const {
    return dispersion == 0 ? -mean : -dispersion * std::log1p(mean / dispersion);
  }

  double LogLikelihood(Values positive) const {
    const double of_zero = LogProbabilityOfZero();
    const double of_each = std::log(dispersion == 0 ? mean : mean / (mean + dispersion));
    return SumOf(positive, [&](const WeightedValue& x) {
      const double ways = dispersion == 0 ? -LogFactorial(x.value)
                                          : -std::log(x.value) - LogBeta(x.value, dispersion);
      return of_zero + (x.value * of_each) + ways;
    });
  }
};

// Matches the moments of the positive counts together with this weight of zeros.
CountLaw MatchMoments(Base base, const Moments& positive, double zeros) {
  const double share = positive.weight / (positive.weight + zeros);
  const double mean = share * positive.mean;
  const double excess = (share * positive.variance) + (mean * (positive.mean - mean)) - mean;
  const bool is_dispersed = base == Base::kNegativeBinomial && excess * kMaxShape > mean * mean;
  return {.mean = mean, .dispersion = is_dispersed ? mean * mean / excess : 0};
}

double FitCounts(ColumnFamily family, double zeros, Values positive) {
  if (positive.empty()) return 0;
  const Moments moments = MomentsOf(positive);
  // The weight of the zeros that the law of counts does not explain.
  double extra = family.is_zero_inflated ? zeros / 2 : 0;
  const double weight = zeros + moments.weight;
  for (int step = 0; extra > 0 && step < kStepsOfZeroInflation; ++step) {
    const CountLaw trial = MatchMoments(family.base, moments, zeros - extra);
    extra *= zeros / (extra + ((weight - extra) * std::exp(trial.LogProbabilityOfZero())));
  }
  const CountLaw law = MatchMoments(family.base, moments, std::max(zeros - extra, 0.0));
  const double share = extra / weight;
  const double of_zero =
      share > 0 ? std::log(share + ((1 - share) * std::exp(law.LogProbabilityOfZero())))
                : law.LogProbabilityOfZero();
  return (zeros * of_zero) + (moments.weight * std::log1p(-share)) + law.LogLikelihood(positive);
}

double FitBinomial(Values values, double trials) {
  const double successes = SumOf(values, [](const WeightedValue& x) { return x.value; });
  const double failures = SumOf(values, [&](const WeightedValue& x) { return trials - x.value; });
  const double total = successes + failures;
  return SumOf(values, [&](const WeightedValue& x) { return LogChoose(trials, x.value); }) +
         TimesLog(successes, successes / total) + TimesLog(failures, failures / total);
}

double FitLabels(Values values) {
  const double weight = WeightOf(values);
  return SumOf(values, [&](const WeightedValue& x) { return std::log(x.weight / weight); });
}

}  // namespace

double FitFamily(ColumnFamily family, const AutoColumn& column, Values values) {
  if (values.empty()) return 0;
  if (family.base > Base::kBinomial) return FitLabels(values);
  if (family.base == Base::kBinomial) return FitBinomial(values, column.trials);
  if (family.is_density() && !family.is_zero_inflated)
    return FitDensity(family.base, values, column.resolution);
  const bool has_zeros = values[0].value == 0;
  const double zeros = has_zeros ? values[0].weight : 0;
  const Values positive = values.subspan(has_zeros ? 1 : 0);
  if (!family.is_density()) return FitCounts(family, zeros, positive);
  return FitGate(zeros, WeightOf(positive)) + FitDensity(family.base, positive, column.resolution);
}

int CountParameters(ColumnFamily family, const AutoColumn& column) {
  if (family.base > Base::kBinomial) return column.labels - 1;
  const int count = family.base == Base::kPoisson || family.base == Base::kBinomial ? 1 : 2;
  return count + (family.is_zero_inflated ? 1 : 0) +
         (family.base == Base::kBeta && column.reaches_one ? 1 : 0);
}

}  // namespace emfold
