// The derivatives of every RowDensity against finite differences, and its values at extremes.
#include <array>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "worker/model/densities/beta_density.h"
#include "worker/model/densities/binomial_density.h"
#include "worker/model/densities/exponential_density.h"
#include "worker/model/densities/gamma_density.h"
#include "worker/model/densities/inverse_gaussian_density.h"
#include "worker/model/densities/location_scale.h"
#include "worker/model/densities/negative_binomial_density.h"
#include "worker/model/densities/poisson_density.h"
#include "worker/model/densities/student_t_density.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/setting_names.h"

namespace emfold {
namespace {

using Coordinates = RowDensity::Coordinates;

struct Values {
  double score;
  Coordinates gradient;
  std::array<double, 6> curvature;
};

// One row, repeated to fill a group.
Values Evaluate(const RowDensity& density, bool is_count, double x, double censoring,
                const Coordinates& at) {
  const std::vector<double> cells(kRowGroup, x);
  const std::vector<double> derived(kRowGroup, is_count ? -LogFactorial(x) : std::log(x));
  const std::vector<double> eta(kRowGroup, at[0]);
  const std::vector<double> sides(kRowGroup, censoring);
  std::vector<double> memory((10 + density.working_lines()) * kLineStride);
  const Tile lines = {.data = memory.data()};
  const RowDensity::Rows rows = {.rows = kRowGroup,
                                 .cells = cells.data(),
                                 .derived = derived.data(),
                                 .eta = eta.data(),
                                 .shared = at,
                                 .trials = nullptr,
                                 .censoring = sides.data(),
                                 .temporary = lines.Lines(10, density.working_lines())};
  density.Score(rows, lines[0]);
  density.Differentiate(rows, {.gradient = lines.Lines(1, 3), .curvature = lines.Lines(4, 6)});
  Values values = {.score = lines[0][0]};
  for (int a = 0; a < 3; ++a) values.gradient[a] = lines[1 + a][0];
  for (int entry = 0; entry < 6; ++entry) values.curvature[entry] = lines[4 + entry][0];
  return values;
}

void ExpectRightDerivatives(const RowDensity& density, bool is_count, double x, double censoring) {
  constexpr double kStep = 1e-4;
  SCOPED_TRACE(testing::Message() << "at " << x << ", censored " << censoring);
  const Coordinates at = {0.3, 0.7, 1.2};
  const Values values = Evaluate(density, is_count, x, censoring, at);
  for (int a = 0, entry = 0; a < density.coordinates(); ++a) {
    Coordinates moved = at;
    moved[a] = at[a] + kStep;
    const Values above = Evaluate(density, is_count, x, censoring, moved);
    moved[a] = at[a] - kStep;
    const Values below = Evaluate(density, is_count, x, censoring, moved);
    const double slope = (above.score - below.score) / (2 * kStep);
    EXPECT_NEAR(values.gradient[a], slope, 1e-6 * (1 + std::abs(slope)));
    for (int b = 0; b <= a; ++b) {
      const double curvature = (below.gradient[b] - above.gradient[b]) / (2 * kStep);
      EXPECT_NEAR(values.curvature[entry++], curvature, 1e-4 * (1 + std::abs(curvature)));
    }
  }
}

void ExpectNoNanAtExtremes(const RowDensity& density, bool is_count, double x, double censoring) {
  for (const double eta : {-1e4, -50.0, 50.0, 1e4}) {
    for (const double shared : {-5.0, 10.0}) {
      const Values values = Evaluate(density, is_count, x, censoring, {eta, shared, shared});
      double sum = 0;
      for (const double value : values.gradient) sum += value;
      for (const double value : values.curvature) sum += value;
      EXPECT_TRUE(std::isfinite(sum) && !std::isnan(values.score))
          << x << ", " << censoring << ", " << eta << ", " << shared;
    }
  }
}

TEST(RowDensity, OfCounts) {
  for (const char* truncated : {"false", "true"}) {
    v1::ModelSpec spec;
    (*spec.mutable_options())[kZeroTruncatedSetting] = truncated;
    (*spec.mutable_options())[kTrialsSetting] = "300000";
    for (const auto make :
         {PoissonDensity, NegativeBinomialDensity, BinomialDensity, GeometricDensity}) {
      for (const double x : {1.0, 5.0, 90.0, 2e5}) {
        ExpectRightDerivatives(*make(spec), /*is_count=*/true, x, 0);
        ExpectNoNanAtExtremes(*make(spec), /*is_count=*/true, x, 0);
      }
    }
  }
}

TEST(RowDensity, OfContinuousFamiliesWithCensoring) {
  v1::ModelSpec spec;
  (*spec.mutable_options())[kCensoredSetting] = "c";
  v1::ModelSpec with_predictors = spec;
  with_predictors.add_given()->mutable_column()->set_name("x");
  for (const auto make :
       {GaussianDensity, LognormalDensity, LogisticDensity, WeibullDensity, ExponentialDensity,
        GammaDensity, BetaDensity, StudentTDensity, InverseGaussianDensity}) {
    for (const double censoring : {-1.0, 0.0, 1.0}) {
      for (const double x : {1e-3, 0.4, 0.99, make == BetaDensity ? 0.7 : 1e3}) {
        ExpectRightDerivatives(*make(spec), /*is_count=*/false, x, censoring);
        ExpectRightDerivatives(*make(with_predictors), /*is_count=*/false, x, censoring);
        ExpectNoNanAtExtremes(*make(with_predictors), /*is_count=*/false, x, censoring);
      }
    }
  }
}

}  // namespace
}  // namespace emfold
