#include "worker/model/densities/standard_distributions.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "worker/model/math/tails.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {
namespace {

// The lower tail of a symmetric distribution.
template <TaylorTerms (*UpperTail)(double)>
TaylorTerms Reflected(double z) {
  const TaylorTerms upper = UpperTail(-z);
  return {.value = upper.value, .first = -upper.first, .second = upper.second};
}

TaylorTerms NormalDensityAt(double z) {
  return {.value = NormalLogDensity(z), .first = -z, .second = -1};
}

TaylorTerms NormalUpperTail(double z) {
  const double excess = NormalHazardExcess(z);
  return {.value = NormalLogTail(z), .first = -(z + excess), .second = -(z + excess) * excess};
}

double DrawNormal(KeyedRandom& random) { return std::normal_distribution()(random); }

TaylorTerms LogisticUpperTail(double z) {
  const double decay = std::exp(-std::abs(z));
  return {.value = -std::max(z, 0.0) - std::log1p(decay),
          .first = -(z > 0 ? 1 : decay) / (1 + decay),
          .second = -decay / ((1 + decay) * (1 + decay))};
}

// The density is the product of the two tails, and the lower is exp(z) times the upper.
TaylorTerms LogisticDensityAt(double z) {
  const TaylorTerms upper = LogisticUpperTail(z);
  return {
      .value = z + (2 * upper.value), .first = 1 + (2 * upper.first), .second = 2 * upper.second};
}

double DrawLogistic(KeyedRandom& random) {
  const double share = random.Uniform();
  return std::log(share) - std::log1p(-share);
}

TaylorTerms ExtremeUpperTail(double z) {
  const double power = RowDensity::BoundedExp(z);
  return {.value = -power, .first = -power, .second = -power};
}

TaylorTerms ExtremeDensityAt(double z) {
  const double power = RowDensity::BoundedExp(z);
  return {
      .value = std::min(z, RowDensity::kMaxExponent) - power, .first = 1 - power, .second = -power};
}

TaylorTerms ExtremeLowerTail(double z) {
  const double power = RowDensity::BoundedExp(z);
  const double first = power / std::expm1(power);
  return {.value = z < -RowDensity::kMaxExponent ? z : std::log(-std::expm1(-power)),
          .first = first,
          .second = first * (1 - power - first)};
}

double DrawExtremeValue(KeyedRandom& random) { return std::log(-std::log(random.Uniform())); }

}  // namespace

const StandardDistribution& StandardNormal() {
  static constexpr StandardDistribution kStandard = {.log_density = NormalDensityAt,
                                                     .log_lower_tail = Reflected<NormalUpperTail>,
                                                     .log_upper_tail = NormalUpperTail,
                                                     .draw = DrawNormal};
  return kStandard;
}

const StandardDistribution& StandardLogistic() {
  static constexpr StandardDistribution kStandard = {.log_density = LogisticDensityAt,
                                                     .log_lower_tail = Reflected<LogisticUpperTail>,
                                                     .log_upper_tail = LogisticUpperTail,
                                                     .draw = DrawLogistic};
  return kStandard;
}

const StandardDistribution& StandardExtremeValue() {
  static constexpr StandardDistribution kStandard = {.log_density = ExtremeDensityAt,
                                                     .log_lower_tail = ExtremeLowerTail,
                                                     .log_upper_tail = ExtremeUpperTail,
                                                     .draw = DrawExtremeValue};
  return kStandard;
}

}  // namespace emfold
