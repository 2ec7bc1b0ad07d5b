#include "worker/kernels/softmax.h"

#include <array>
#include <limits>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/softmax.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "hwy/contrib/math/math-inl.h"
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

// 1 / n!. With |r| <= log(2) / 2, the first term of exp(r) that is left out is under 2e-16.
constexpr auto kExpSeries = [] {
  std::array<double, 13> terms = {1};
  for (size_t n = 1; n < terms.size(); ++n) terms[n] = terms[n - 1] / static_cast<double>(n);
  return terms;
}();

// exp(x) = 2^n exp(r), for x <= 0. Leaving out the other cases halves the cost of Highway's Exp.
HWY_INLINE Vector ExpOfNonPositive(Vector x) {
  constexpr double kLog2High = 0x1.62e42fefa39efp-1;
  constexpr double kLog2Low = 0x1.abc9e3b39803fp-56;
  // Adding this rounds to a whole number, and leaves it in the low bits.
  const Vector rounder = Splat(0x1.8p52);
  const Vector shifted = hn::MulAdd(x, Splat(std::numbers::log2e), rounder);
  const Vector n = shifted - rounder;
#if HWY_NATIVE_FMA
  const Vector r = hn::NegMulAdd(n, Splat(kLog2Low), hn::NegMulAdd(n, Splat(kLog2High), x));
#else
  // Without a fused multiply-add, n * head is exact only if head is short.
  constexpr double kHead = 0x1.62e42feep-1;
  const Vector r = x - n * Splat(kHead) - n * Splat(kLog2High - kHead + kLog2Low);
#endif

  Vector series = Splat(kExpSeries.back());
  EMFOLD_UNROLL for (int power = kExpSeries.size() - 2; power >= 0; --power) {
    series = hn::MulAdd(series, r, Splat(kExpSeries[power]));
  }
  const hn::RebindToUnsigned<Doubles> bits;
  const auto scaled = hn::BitCast(bits, series) + hn::ShiftLeft<52>(hn::BitCast(bits, shifted));
  return hn::IfThenElseZero(x > Splat(kSmallestExponent), hn::BitCast(Doubles(), scaled));
}

void FillLines(const double* values, int rows, Tile tile) {
  for (int k = 0; k < tile.lines; ++k) {
    const Vector value = Splat(values[k]);
    for (int i = 0; i < rows; i += kLanes) Store(value, tile[k] + i);
  }
}

// Gives `finish` the position, the top and the sum of each vector of rows.
template <typename Finish>
HWY_INLINE void ExponentiateRows(Tile scores, int rows, const Finish& finish) {
  // Two vectors at a time hide the latency of the series.
  constexpr int kWidth = 2;
  const Vector minus_infinity = Splat(-std::numeric_limits<double>::infinity());
  for (int first = 0; first < rows; first += kWidth * kLanes) {
    Vector top[kWidth] = {minus_infinity, minus_infinity};
    for (int k = 0; k < scores.lines; ++k) {
      EMFOLD_UNROLL for (int v = 0; v < kWidth; ++v) {
        const int i = first + (v * kLanes);
        top[v] = hn::Max(top[v], Load(scores[k] + i));
      }
    }
    Vector sum[kWidth] = {Zero(), Zero()};
    for (int k = 0; k < scores.lines; ++k) {
      EMFOLD_UNROLL for (int v = 0; v < kWidth; ++v) {
        const int i = first + (v * kLanes);
        // -inf minus -inf is NaN, which fails the test against kSmallestExponent and gives 0.
        const Vector share = ExpOfNonPositive(Load(scores[k] + i) - top[v]);
        Store(share, scores[k] + i);
        sum[v] = sum[v] + share;
      }
    }
    EMFOLD_UNROLL for (int v = 0; v < kWidth; ++v) finish(first + (v * kLanes), top[v], sum[v]);
  }
}

void Exponentiate(Tile scores, int rows, double* normaliser, double* log_sum) {
  ExponentiateRows(scores, rows, [=](int i, Vector top, Vector sum) HWY_ATTR {
    // The top share is 1, so only a row that has none is lifted.
    const Vector total = hn::Max(sum, Splat(1));
    Store(Splat(1) / total, normaliser + i);
    Store(Load(log_sum + i) + (top + hn::Log(Doubles(), total)), log_sum + i);
  });
}

void ExponentiateAboutTop(Tile scores, int rows, double* tops) {
  ExponentiateRows(scores, rows,
                   [=](int i, Vector top, Vector /*sum*/) HWY_ATTR { Store(top, tops + i); });
}

void ScaleRows(const double* normaliser, const double* weights, int rows, Tile tile, Tile totals) {
  for (int k = 0; k < tile.lines; ++k) {
    double* line = tile[k];
    Vector total = Zero();
    for (int i = 0; i < rows; i += kLanes) {
      const Vector scaled = Load(line + i) * (Load(normaliser + i) * Load(weights + i));
      Store(scaled, line + i);
      total = total + scaled;
    }
    totals[k][0] = Sum(total);
  }
}

double WeightedSum(const double* values, const double* weights, int rows) {
  Vector total = Zero();
  for (int i = 0; i < rows; i += kLanes) {
    const Vector weight = Load(weights + i);
    total = hn::MulAdd(weight, hn::IfThenZeroElse(weight == Zero(), Load(values + i)), total);
  }
  return Sum(total);
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(FillLines);
HWY_EXPORT(Exponentiate);
HWY_EXPORT(ExponentiateAboutTop);
HWY_EXPORT(ScaleRows);
HWY_EXPORT(WeightedSum);

void FillLines(const double* values, int rows, Tile tile) {
  HWY_DYNAMIC_DISPATCH(FillLines)(values, rows, tile);
}

void Exponentiate(Tile scores, int rows, double* normaliser, double* log_sum) {
  HWY_DYNAMIC_DISPATCH(Exponentiate)(scores, rows, normaliser, log_sum);
}

void ExponentiateAboutTop(Tile scores, int rows, double* tops) {
  HWY_DYNAMIC_DISPATCH(ExponentiateAboutTop)(scores, rows, tops);
}

void ScaleRows(const double* normaliser, const double* weights, int rows, Tile tile, Tile totals) {
  HWY_DYNAMIC_DISPATCH(ScaleRows)(normaliser, weights, rows, tile, totals);
}

double WeightedSum(const double* values, const double* weights, int rows) {
  return HWY_DYNAMIC_DISPATCH(WeightedSum)(values, weights, rows);
}

}  // namespace emfold::kernels
#endif
