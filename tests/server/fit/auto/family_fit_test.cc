#include "server/fit/auto/family_fit.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "server/fit/auto/lattice_mass.h"
#include "worker/model/math/special_functions.h"

namespace emfold {
namespace {

using Base = ColumnFamily::Base;
using std::numbers::pi;

// A law on the multiples of `step` from `first` to `last`. Each value's weight is its probability,
// so the best possible score is minus the entropy, and only the right family comes near it.
class Law {
 public:
  Law(double step, int first, int last, auto unscaled_probability) {
    column_.resolution = step;
    column_.trials = last;
    double total = 0;
    for (int i = first; i <= last; ++i) {
      const double x = i * step;
      values_.push_back({.value = x, .log_value = std::log(x), .weight = unscaled_probability(x)});
      total += values_.back().weight;
    }
    for (WeightedValue& x : values_) {
      x.weight /= total;
      best_ += x.weight * std::log(x.weight);
    }
  }

  double Loss(Base base, bool is_zero_inflated = false) const {
    return best_ -
           FitFamily({.base = base, .is_zero_inflated = is_zero_inflated}, column_, values_);
  }

 private:
  AutoColumn column_;
  std::vector<WeightedValue> values_;
  double best_ = 0;
};

double Poisson(double x, double rate) {
  return std::exp((x * std::log(rate)) - rate - LogFactorial(x));
}

TEST(FamilyFit, EachDensityReachesTheEntropyOfItsOwnLaw) {
  const Law normal(0.1, 1, 200, [](double x) { return std::exp(-(x - 10) * (x - 10) / 4); });
  EXPECT_NEAR(normal.Loss(Base::kGaussian), 0, 1e-6);
  EXPECT_GT(normal.Loss(Base::kLognormal), 0.01);

  const Law gamma(0.01, 1, 4000, [](double x) { return x * x * std::exp(-x); });
  EXPECT_NEAR(gamma.Loss(Base::kGamma), 0, 1e-4);
  EXPECT_GT(gamma.Loss(Base::kLognormal), 0.01);

  const Law lognormal(0.01, 1, 4000,
                      [](double x) { return std::exp(-2 * std::pow(std::log(x), 2)) / x; });
  EXPECT_NEAR(lognormal.Loss(Base::kLognormal), 0, 1e-4);
  EXPECT_GT(lognormal.Loss(Base::kGamma), 0.01);

  const Law beta(0.001, 1, 999, [](double x) { return std::pow(x, 5) * (1 - x); });
  EXPECT_NEAR(beta.Loss(Base::kBeta), 0, 1e-4);
  EXPECT_GT(beta.Loss(Base::kGaussian), 0.05);

  const Law heavy(0.1, -9000, 9000, [](double x) { return std::pow(1 + (x * x / 2.5), -1.75); });
  EXPECT_GT(heavy.Loss(Base::kGaussian), 0.2);
}

TEST(FamilyFit, EachFamilyOfCountsReachesTheEntropyOfItsOwnLaw) {
  const Law poisson(1, 0, 40, [](double x) { return Poisson(x, 3); });
  EXPECT_NEAR(poisson.Loss(Base::kPoisson), 0, 1e-9);
  EXPECT_NEAR(poisson.Loss(Base::kCategorical), 0, 1e-9);
  EXPECT_GT(poisson.Loss(Base::kGaussian), 0.01);

  const Law dispersed(1, 0, 200, [](double x) { return (x + 1) * std::pow(0.7, x); });
  EXPECT_NEAR(dispersed.Loss(Base::kNegativeBinomial), 0, 1e-9);
  EXPECT_GT(dispersed.Loss(Base::kPoisson), 0.1);

  const Law ratings(1, 0, 10, [](double x) { return std::exp(LogChoose(10, x) + x); });
  EXPECT_NEAR(ratings.Loss(Base::kBinomial), 0, 1e-9);
  EXPECT_GT(ratings.Loss(Base::kPoisson), 0.1);
}

TEST(FamilyFit, ExtraZerosNeedZeroInflation) {
  const Law counts(1, 0, 40, [](double x) { return Poisson(x, 4) + (x == 0 ? 0.5 : 0); });
  EXPECT_NEAR(counts.Loss(Base::kPoisson, true), 0, 1e-6);
  EXPECT_GT(counts.Loss(Base::kPoisson), 0.1);

  const Law amounts(0.01, 0, 4000, [](double x) { return x == 0 ? 100 : x * x * std::exp(-x); });
  EXPECT_NEAR(amounts.Loss(Base::kGamma, true), 0, 1e-4);
}

TEST(FamilyFit, NoDensityBeatsLabelsByASpike) {
  const Law nearly_constant(1, 4, 6, [](double x) { return x == 5 ? 1 : 0.02; });
  const Law constant(1, 5, 5, [](double /*x*/) { return 1.0; });
  for (const Base base : {Base::kGaussian, Base::kLognormal, Base::kGamma}) {
    EXPECT_GE(nearly_constant.Loss(base), 0) << int{base};
    EXPECT_GE(constant.Loss(base), 0) << int{base};
  }
}

TEST(LogMassOnLattice, MatchesTheSum) {
  constexpr double kStep = 0.5;
  for (const double variance : {1e-4, 0.01, 0.039, 0.04, 0.1, 3.0}) {
    double sum = 0;
    for (int i = -100; i <= 100; ++i)
      sum += kStep * std::exp(-std::pow(i * kStep, 2) / 2 / variance);
    EXPECT_NEAR(LogMassOnLattice(variance, kStep), std::log(sum / std::sqrt(2 * pi * variance)),
                1e-10);
  }
}

}  // namespace
}  // namespace emfold
