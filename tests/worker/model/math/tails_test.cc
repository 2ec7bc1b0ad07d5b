#include "worker/model/math/tails.h"

#include <cmath>

#include "gtest/gtest.h"

namespace emfold {
namespace {

// Each of these tails underflows, and has a closed form for the shapes that are chosen.
TEST(Tails, StayAccuratePastUnderflow) {
  // The asymptotic series of Mills's ratio.
  EXPECT_NEAR(NormalLogTail(100), NormalLogDensity(100) + std::log(1e-2 - 1e-6 + 3e-10 - 15e-14),
              1e-10);
  EXPECT_NEAR(LogUpperGamma(3, 1000), std::log(1 + 1000 + 500'000) - 1000, 1e-10);
  EXPECT_NEAR(LogLowerGamma(2, 1e-200), (2 * std::log(1e-200)) - std::log(2), 1e-10);
  EXPECT_NEAR(LogIncompleteBeta(2000, 2, 0.25, 0.75),
              (2000 * std::log(0.25)) + std::log(1 + (2000 * 0.75)), 1e-9);
}

TEST(Tails, TheNormalHasNoJumpWhereItsFractionBegins) {
  for (const double z : {4.999, 5.0, 9.0, 30.0})
    EXPECT_NEAR(NormalLogTail(z), std::log(std::erfc(z / std::sqrt(2)) / 2), 1e-12);
}

}  // namespace
}  // namespace emfold
