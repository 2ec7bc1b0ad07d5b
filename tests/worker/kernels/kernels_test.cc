// Every kernel against plain scalar code, on every instruction set that this CPU has.
#include <array>
#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/worker/kernels/cases.h"
#include "worker/kernels/centred.h"
#include "worker/kernels/elementwise.h"
#include "worker/kernels/products.h"
#include "worker/kernels/softmax.h"

namespace emfold::kernels {
namespace {

TEST(Kernels, EachInstructionSetCanBeChosen) {
  std::set<std::string> names;
  for (const int64_t set : InstructionSets()) {
    UseInstructionSets(set);
    names.insert(InstructionSetInUse());
  }
  EXPECT_FALSE(names.empty());
  EXPECT_EQ(names.size(), InstructionSets().size());
}

TEST(Kernels, FillLines) {
  ForEachCase([](int rows, int lines) {
    Lines values(1, 1);
    Lines before(lines, 2);
    Lines after = before;
    FillLines(values[0], rows, after.tile());
    ExpectIncreased(after, before, rows, [&](int k, int i) { return values[0][k] - before[k][i]; });
  });
}

void CheckSoftmaxRow(Lines& scores, Lines& shares, int row, double normaliser, double log_sum) {
  const int lines = scores.tile().lines;
  double top = -kInfinity;
  for (int k = 0; k < lines; ++k) top = std::max(top, scores[k][row]);
  const double sum = Sum(lines, [&](int k) { return std::exp(scores[k][row] - top); });
  EXPECT_NEAR(normaliser, 1 / sum, 1e-15);
  EXPECT_NEAR(log_sum, top + std::log(sum), 1e-15 * (4 + std::abs(top)));
  for (int k = 0; k < lines; ++k) {
    const double gap = scores[k][row] - top;
    const double expected = gap > kSmallestExponent ? std::exp(gap) : 0;
    EXPECT_NEAR(shares[k][row], expected, (1e-15 + (2e-16 * std::min(-gap, 600.0))) * expected);
  }
}

TEST(Kernels, Exponentiate) {
  ForEachCase([](int rows, int lines) {
    for (const double spread : {3.0, 800.0, 1e9}) {
      Lines scores(lines, 1, -spread, 0);
      for (int k = 0; k < lines; ++k) scores[k][0] = -kInfinity;
      if (lines > 1) scores[1][1] = -kInfinity;
      Lines shares = scores;
      Lines out(2, 0, 0, 0);
      Exponentiate(shares.tile(), rows, out[0], out[1]);
      EXPECT_EQ(out[1][0], -kInfinity);
      EXPECT_EQ(Sum(lines, [&](int k) { return shares[k][0] * out[0][0]; }), 0);
      for (int i = 1; i < rows; ++i) CheckSoftmaxRow(scores, shares, i, out[0][i], out[1][i]);
    }
  });
}

TEST(Kernels, ScaleRows) {
  ForEachCase([](int rows, int lines) {
    Lines factors(2, 1);
    Lines before(lines, 2);
    Lines after = before;
    Lines totals(lines, 3);
    ScaleRows(factors[0], factors[1], rows, after.tile(), totals.tile());
    ExpectIncreased(after, before, rows, [&](int k, int i) {
      return before[k][i] * ((factors[0][i] * factors[1][i]) - 1);
    });
    for (int k = 0; k < lines; ++k) {
      EXPECT_NEAR(totals[k][0], Sum(rows, [&](int i) { return after[k][i]; }), 1e-12);
    }
  });
}

TEST(Kernels, WeightedSum) {
  ForEachCase([](int rows, int lines) {
    Lines data(2, lines);
    data[1][3] = 0;
    const double expected = Sum(rows, [&](int i) { return data[0][i] * data[1][i]; });
    data[0][3] = -kInfinity;
    EXPECT_NEAR(WeightedSum(data[0], data[1], rows), expected, 1e-12);
  });
}

Lines Column(bool with_missing) {
  Lines x(1, 1);
  for (int i = 2; with_missing && i < kBlockRows; i += 5) x[0][i] = std::nan("");
  return x;
}

TEST(Kernels, AddParabolas) {
  ForEachCase([](int rows, int lines) {
    for (const bool missing : {false, true}) {
      Lines x = Column(missing);
      Lines parabolas(lines, 2);
      Lines before(lines, 3);
      Lines after = before;
      AddParabolas({.values = x[0], .rows = rows, .may_be_missing = missing}, parabolas.tile(),
                   after.tile());
      ExpectIncreased(after, before, rows, [&](int k, int i) {
        const double gap = x[0][i] - parabolas[k][kCentre];
        return std::isnan(gap) ? 0 : parabolas[k][kPeak] + (parabolas[k][kCurvature] * gap * gap);
      });
    }
  });
}

TEST(Kernels, AccumulateMoments) {
  ForEachCase([](int rows, int lines) {
    for (const bool missing : {false, true}) {
      Lines x = Column(missing);
      Lines parabolas(lines, 2);
      Lines weights(lines, 3, 0, 1);
      std::vector<double> totals(lines);
      for (int k = 0; k < lines; ++k) totals[k] = Sum(rows, [&](int i) { return weights[k][i]; });
      Lines before(lines, 4);
      Lines after = before;
      AccumulateMoments({.values = x[0], .rows = rows, .may_be_missing = missing}, parabolas.tile(),
                        weights.tile(), totals.data(), after.tile());
      ExpectIncreased(after, before, kMomentsSize, [&](int k, int power) {
        return Sum(rows, [&](int i) {
          const double gap = x[0][i] - parabolas[k][kCentre];
          return std::isnan(gap) ? 0 : weights[k][i] * std::pow(gap, power);
        });
      });
    }
  });
}

TEST(Kernels, RelativeDeviations) {
  ForEachCase([](int rows, int lines) {
    // The narrowest of these would lose every digit to cancellation without the series.
    const double width = std::pow(0.25, lines);
    Lines x(1, 1, 50 * (1 - width), 50 * (1 + width));
    x[0][0] = -1;
    Lines logs = x;
    for (int i = 0; i < rows; ++i) logs[0][i] = std::log(x[0][i]);
    Lines out(2, 2);
    RelativeDeviations(x[0], logs[0], rows, {.value = 50, .log = std::log(50), .tight = true},
                       out.tile());
    EXPECT_EQ(out[0][0], 0);
    EXPECT_EQ(out[1][0], 0);
    for (int i = 1; i < rows; ++i) {
      const double u = (x[0][i] - 50) / 50;
      const double deviance = Sum(60, [u](int n) { return std::pow(-u, n + 2) / (n + 2); });
      EXPECT_NEAR(out[0][i], u, 1e-15 * width);
      EXPECT_NEAR(out[1][i], deviance, 1e-10 * deviance);
    }
  });
}

TEST(Kernels, Elementwise) {
  ForEachCase([](int rows, int lines) {
    Lines before(1, 1, -300, 300);
    Lines after = before;
    Exp(after[0], rows);
    for (int i = 0; i < rows; ++i)
      EXPECT_NEAR(after[0][i] / std::exp(before[0][i]), 1, 1e-15) << lines;
    before = after;
    Log1p(after[0], rows);
    for (int i = 0; i < rows; ++i) EXPECT_NEAR(after[0][i] / std::log1p(before[0][i]), 1, 1e-15);
  });
}

TEST(Kernels, LogProbabilities) {
  ForEachCase([](int rows, int lines) {
    Lines before(1, lines, 0, 1);
    std::ranges::copy(std::array{0.0, 1.0, 1e-100, 5e-324, 1 - 1e-12}, before[0]);
    Lines after = before;
    const int count = rows - lines;
    LogProbabilities(before[0], count, after[0]);
    EXPECT_EQ(after[0][0], -kInfinity);
    for (int i = 1; i < count; ++i)
      EXPECT_NEAR(after[0][i], std::log(before[0][i]), -6e-16 * std::log(before[0][i]));
    EXPECT_EQ(after[0][count], before[0][count]);
  });
}

TEST(Kernels, LeadingFractionsEndAtAnyOtherValue) {
  ForEachCase([](int rows, int lines) {
    const int count = rows - lines;
    std::vector<double> x(rows, -0.5);
    EXPECT_EQ(LeadingFractions(x.data(), count, -0.5, -0.5), count);
    for (int at = 0; at < count; ++at) {
      for (const double other : {-0.0, -1.0, 3.0, -2.5, 4.5, kInfinity, std::nan("")}) {
        x[at] = other;
        EXPECT_EQ(LeadingFractions(x.data(), count, -2, 4), at) << other;
      }
      x[at] = 3.5;
    }
  });
}

TEST(Kernels, MarksTellTheSupportFromMissingCellsAndTheRest) {
  ForEachCase([](int rows, int /*lines*/) {
    Lines x(2, 1);
    std::ranges::copy(std::array{3.0, 0.0, 2.5, -1.0, std::nan("")}, x[0] + rows - 5);
    Lines out(3, 2);
    const auto last = [&](int line) { return std::vector(out[line] + rows - 5, out[line] + rows); };
    MarkCounts(x[0], rows, {.present = out[0], .base_measure = out[1]}, out[2]);
    EXPECT_EQ(last(0), (std::vector<double>{1, 1, 0, 0, 0}));
    EXPECT_EQ(last(1), (std::vector<double>{0, 0, -kInfinity, -kInfinity, 0}));
    EXPECT_EQ(last(2), (std::vector<double>{3, 0, 0, 0, 0}));
    std::fill_n(x[1], rows, 7);
    MarkPositives(x[0], x[1], -2, rows, {.present = out[0], .base_measure = out[1]});
    KeepPresent(x[0], out[0], rows, out[2]);
    EXPECT_EQ(last(0), (std::vector<double>{1, 0, 1, 0, 0}));
    EXPECT_EQ(last(1), (std::vector<double>{-14, -kInfinity, -14, -kInfinity, 0}));
    EXPECT_EQ(last(2), (std::vector<double>{3, 0, 2.5, 0, 0}));
  });
}

TEST(Kernels, AddLinear) {
  ForEachCase([](int rows, int lines) {
    Lines features(14 - lines, 1);
    Lines coefficients(lines, 2);
    Lines before(lines, 3);
    Lines after = before;
    AddLinear(features.tile(), rows, coefficients.tile(), after.tile());
    ExpectIncreased(after, before, rows, [&](int k, int i) {
      return Sum(14 - lines, [&](int f) { return coefficients[k][f] * features[f][i]; });
    });
  });
}

TEST(Kernels, AccumulateDots) {
  ForEachCase([](int rows, int lines) {
    for (int count = 1; count <= 6; ++count) {
      Lines features(count, 1);
      Lines weights(lines, 2);
      Lines before(lines, 3);
      Lines after = before;
      AccumulateDots(features.tile(), rows, weights.tile(), after.tile());
      ExpectIncreased(after, before, count, [&](int k, int f) {
        return Sum(rows, [&](int i) { return weights[k][i] * features[f][i]; });
      });
    }
  });
}

// Columns about a centre.
struct Centred {
  explicit Centred(int lines) : x(lines, 1), temporary(lines, 2) {}

  CentredBlock Block(int rows) {
    return {.x = x.tile(), .rows = rows, .centre = centre[0], .temporary = temporary.tile()};
  }
  double Gap(int column, int row) { return x[column][row] - centre[0][column]; }

  Lines x;
  Lines temporary;
  Lines centre{1, 3};
};

TEST(Kernels, AddMahalanobis) {
  ForEachCase([](int rows, int lines) {
    Centred data(lines);
    Lines whitener(lines, 4);
    Lines before(1, 5);
    Lines after = before;
    AddMahalanobis(data.Block(rows), whitener.tile(), 0.7, after[0]);
    ExpectIncreased(after, before, rows, [&](int /*line*/, int i) {
      const auto square = [&](int a) {
        return std::pow(Sum(a + 1, [&](int j) { return whitener[a][j] * data.Gap(j, i); }), 2);
      };
      return 0.7 - (Sum(lines, square) / 2);
    });
  });
}

TEST(Kernels, AccumulateScatter) {
  ForEachCase([](int rows, int lines) {
    Centred data(lines);
    Lines weights(1, 4, 0, 1);
    Lines first_before(1, 5);
    Lines first = first_before;
    Lines second_before(lines, 6);
    Lines second = second_before;
    AccumulateScatter(data.Block(rows), weights[0], first[0], second.tile());
    ExpectIncreased(first, first_before, lines, [&](int /*line*/, int j) {
      return Sum(rows, [&](int i) { return weights[0][i] * data.Gap(j, i); });
    });
    for (int a = 0; a < lines; ++a) {
      for (int b = 0; b <= a; ++b) {
        const double sum =
            Sum(rows, [&](int i) { return weights[0][i] * data.Gap(a, i) * data.Gap(b, i); });
        EXPECT_NEAR(second[a][b], second_before[a][b] + sum, 1e-11);
      }
    }
  });
}

}  // namespace
}  // namespace emfold::kernels
