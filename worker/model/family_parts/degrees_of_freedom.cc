#include "worker/model/family_parts/degrees_of_freedom.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <span>

#include "worker/model/math/special_functions.h"

namespace emfold {
namespace {

// For each unit of weight. A smaller gain may be a rounding error.
constexpr double kMinGain = 1e-12;

}  // namespace

// Rearranged so that no large terms cancel when df is large.
double LogConstantOfT(double df, int cells) {
  const double half = (df + cells) / 2;
  return (half * std::log1p(cells / df)) - (0.5 * cells * (1 + std::log(2 * std::numbers::pi))) +
         StirlingGap(df / 2) - StirlingGap(half);
}

void TailSums::Add(const double* sums) {
  std::ranges::transform(sums_, std::span(sums, sums_.size()), sums_.begin(), std::plus());
}

// For such rows b has the distribution Beta(p / 2, df / 2).
void TailSums::AddExpected(double weight) {
  const double half = (df_ + columns_) / 2;
  sums_[kLogs] +=
      weight * (std::log1p(columns_ / df_) + LogMinusDigamma(df_ / 2) - LogMinusDigamma(half));
  double power = weight;
  for (int k = 0; k < kOrder; ++k) {
    power *= ((columns_ / 2.0) + k) / (half + k);
    sums_[kPowers + k] += power;
    sums_[kPowersByCells + k] += columns_ * power;
  }
  sums_[kWeights + columns_] += weight;
}

double TailSums::weight() const {
  return std::accumulate(sums_.begin() + kWeights, sums_.end(), 0.0);
}

TailSums::Step TailSums::StepTo(double df, bool stretches) const {
  const double log_stretch =
      stretches ? 2 * (std::log1p(columns_ / df_) - std::log1p(columns_ / df)) / columns_ : 0;
  const double e = std::expm1(std::log(df_ / df) - log_stretch);
  const auto added_logs = [e](const double* powers) {
    return e * (powers[0] - (e * ((powers[1] / 2) - (e * powers[2] / 3))));
  };
  double gain = -0.5 * (((df - df_) * sums_[kLogs]) + (df * added_logs(&sums_[kPowers])) +
                        added_logs(&sums_[kPowersByCells]));
  for (int cells = 1; cells <= columns_; ++cells) {
    if (const double weight = sums_[kWeights + cells]; weight > 0) {
      gain += weight * (LogConstantOfT(df, cells) - LogConstantOfT(df_, cells) -
                        (0.5 * cells * log_stretch));
    }
  }
  return {.df = df, .stretch = std::exp(log_stretch), .gain = gain};
}

// The search is over 1 / df, in which the likelihood is smooth all the way to the normal.
TailSums::Step TailSums::BestStep(bool stretches) const {
  const double from = 1 / df_;
  const auto step_by = [&](double change) {
    return StepTo(std::clamp(1 / (from + change), kMinDegrees, kMaxDegrees), stretches);
  };
  const double lowest = std::min((1 / kMaxDegrees) - from, 0.0);
  Step best = step_by(
      MaximiseStep([&](double change) { return step_by(change).gain; }, lowest, from + 0.25));
  if (const Step to_limit = StepTo(kMaxDegrees, stretches); to_limit.gain > best.gain)
    best = to_limit;
  return best.gain > kMinGain * weight() ? best : Step{.df = df_};
}

}  // namespace emfold
