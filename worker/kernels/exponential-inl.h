// Vector exp and log, restricted to the arguments that the kernels need. Each function works on
// several vectors at once, which hides the latency of its series.
#if defined(EMFOLD_WORKER_KERNELS_EXPONENTIAL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef EMFOLD_WORKER_KERNELS_EXPONENTIAL_INL_H_
#undef EMFOLD_WORKER_KERNELS_EXPONENTIAL_INL_H_
#else
#define EMFOLD_WORKER_KERNELS_EXPONENTIAL_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

using Bits = hn::RebindToUnsigned<Doubles>;

// sums[v] = sum_n terms[n] x[v]^n.
template <size_t kTerms, int kCount>
HWY_INLINE void Polynomial(const std::array<double, kTerms>& terms, const Vector (&x)[kCount],
                           Vector (&sums)[kCount]) {
  EMFOLD_UNROLL for (Vector& sum : sums) sum = Splat(terms.back());
  EMFOLD_UNROLL for (int power = kTerms - 2; power >= 0; --power) {
    const Vector term = Splat(terms[power]);
    EMFOLD_UNROLL for (int v = 0; v < kCount; ++v) sums[v] = hn::MulAdd(sums[v], x[v], term);
  }
}

// Taylor's series of exp(r), less the multiples of Chebyshev's polynomials that cancel its last
// three terms. With |r| <= log(2) / 2, the error is under 3e-16, and exp(0) is still 1.
inline constexpr auto kExpSeries = [] {
  constexpr double kRadius = std::numbers::ln2 / 2;
  std::array<double, 14> terms = {1};
  std::array<double, 11> kept = {};
  for (int n = 1; n < std::ssize(terms); ++n) terms[n] = terms[n - 1] / n;
  for (int n = terms.size() - 1; n >= std::ssize(kept); --n) {
    double multiple = terms[n];
    for (int k = 1, power = n; power >= 2; ++k, power -= 2) {
      multiple *= -kRadius * kRadius / 4 * power * (power - 1) / (k * (n - k));
      terms[power - 2] -= multiple;
    }
  }
  std::copy_n(terms.begin(), kept.size(), kept.begin());
  return kept;
}();

// exp(x) = 2^n exp(r), for x <= 0. It is 0 under kSmallestExponent, and for NaN. The rounding of
// n log(2) matters no more than that of x itself.
template <int kCount>
HWY_INLINE void ExpOfNonPositive(Vector (&x)[kCount]) {
  // Adding this rounds to a whole number, and leaves it in the low bits.
  const Vector rounder = Splat(0x1.8p52);
  Vector shifted[kCount];
  Vector r[kCount];
  Vector series[kCount];
  EMFOLD_UNROLL for (int v = 0; v < kCount; ++v) {
    shifted[v] = hn::MulAdd(x[v], Splat(std::numbers::log2e), rounder);
    r[v] = hn::NegMulAdd(shifted[v] - rounder, Splat(std::numbers::ln2), x[v]);
  }
  Polynomial(kExpSeries, r, series);
  EMFOLD_UNROLL for (int v = 0; v < kCount; ++v) {
    const auto scaled =
        hn::BitCast(Bits(), series[v]) + hn::ShiftLeft<52>(hn::BitCast(Bits(), shifted[v]));
    x[v] = hn::IfThenElseZero(x[v] > Splat(kSmallestExponent), hn::BitCast(Doubles(), scaled));
  }
}

// 2 / (2n + 1). With s^2 < 0.03, the first term that is left out is under 3e-17 of the sum.
inline constexpr auto kLogSeries = [] {
  std::array<double, 10> terms = {};
  for (size_t n = 0; n < terms.size(); ++n) terms[n] = 2 / static_cast<double>((2 * n) + 1);
  return terms;
}();

// Replaces x by log(x 2^-shift), for a positive x that is not subnormal. With x = 2^n m, and m
// between sqrt(1/2) and sqrt(2), log(m) = 2 atanh(s), where s = (m - 1) / (m + 1).
template <int kCount>
HWY_INLINE void LogOfNormal(Vector (&x)[kCount], int shift = 0) {
  constexpr auto kMin = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
  constexpr uint64_t kFraction = (uint64_t{1} << 52U) - 1;
  const Bits bits;
  Vector n[kCount];
  Vector s[kCount];
  Vector squares[kCount];
  EMFOLD_UNROLL for (int v = 0; v < kCount; ++v) {
    const auto lifted =
        hn::BitCast(bits, x[v]) + hn::Set(bits, std::bit_cast<uint64_t>(1.0) - kMin);
    const Vector m =
        hn::BitCast(Doubles(), (lifted & hn::Set(bits, kFraction)) + hn::Set(bits, kMin));
    n[v] = hn::Or(hn::BitCast(Doubles(), hn::ShiftRight<52>(lifted)), Splat(0x1p52)) -
           Splat(0x1p52 + 1023 + shift);
    s[v] = (m - Splat(1)) / (m + Splat(1));
    squares[v] = s[v] * s[v];
  }
  Polynomial(kLogSeries, squares, x);
  EMFOLD_UNROLL for (int v = 0; v < kCount; ++v) x[v] =
      hn::MulAdd(n[v], Splat(std::numbers::ln2), s[v] * x[v]);
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
