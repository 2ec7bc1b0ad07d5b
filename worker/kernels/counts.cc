#include "worker/kernels/counts.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/counts.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "hwy/contrib/math/math-inl.h"
#include "worker/kernels/exponential-inl.h"
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

HWY_INLINE hn::Mask<Doubles> AreCounts(Vector x) { return hn::And(x >= Zero(), x == hn::Floor(x)); }

HWY_INLINE Vector RateAt(Vector eta) {
  return hn::Exp(Doubles(), hn::Max(hn::Min(eta, Splat(kMaxLogRate)), Splat(-kMaxLogRate)));
}

// exp(-|eta|).
HWY_INLINE Strip DecaysAt(const double* eta) {
  Strip decays(eta);
  decays.Update([](Vector value, int /*at*/) HWY_ATTR { return hn::Neg(hn::Abs(value)); });
  ExpOfNonPositive(decays.vectors);
  return decays;
}

bool AddPoissonScores(CountRows counts, const double* base_measure, double* scores) {
  Vector largest = Zero();
  for (int i = 0; i < counts.rows; i += kLanes) {
    const Vector x = Load(counts.cells + i);
    const Vector eta = hn::Min(Load(counts.eta + i), Splat(kMaxLogRate));
    const auto usable = AreCounts(x);
    const Vector inside = hn::MulAdd(x, eta, Load(base_measure + i) - RateAt(eta));
    const Vector score = hn::IfThenElse(usable, hn::IfThenElseZero(x < Splat(kLargeCount), inside),
                                        LogDensityOutside(x));
    Store(Load(scores + i) + score, scores + i);
    largest = hn::Max(largest, hn::IfThenElseZero(usable, x));
  }
  return !hn::AllTrue(Doubles(), largest < Splat(kLargeCount));
}

void DifferentiatePoisson(CountRows counts, CountDerivatives out) {
  for (int i = 0; i < counts.rows; i += kLanes) {
    const Vector x = Load(counts.cells + i);
    const Vector rate = RateAt(Load(counts.eta + i));
    const auto usable = AreCounts(x);
    Store(hn::IfThenElseZero(usable, x - rate), out.gradient + i);
    Store(hn::IfThenElseZero(usable, rate), out.curvature + i);
  }
}

void MarkSuccesses(const double* cells, double trials, int rows, Tile lines) {
  const Vector n = Splat(trials);
  for (int i = 0; i < rows; i += kLanes) {
    const Vector x = Load(cells + i);
    const auto usable = hn::And(AreCounts(x), x <= n);
    Store(hn::IfThenElseZero(usable, Splat(1)), lines[0] + i);
    Store(hn::IfThenElseZero(usable, x), lines[1] + i);
    Store(hn::IfThenElseZero(usable, n - x), lines[2] + i);
    Store(hn::IfThenZeroElse(usable, LogDensityOutside(x)), lines[3] + i);
  }
}

void AddBinomialScores(CountRows counts, const double* trials, double* scores) {
  for (int first = 0; first < counts.rows; first += kStripRows) {
    const Strip decays = DecaysAt(counts.eta + first);
    EMFOLD_UNROLL for (int at = 0; at < kStripRows; at += kLanes) {
      const int i = first + at;
      const Vector x = Load(counts.cells + i);
      const Vector n = Load(trials + i);
      const Vector eta = Load(counts.eta + i);
      // The less likely outcome costs |eta| more than the other.
      const Vector unlikely = hn::IfThenElse(eta < Zero(), x, n - x);
      const Vector cost =
          hn::MulAdd(unlikely, hn::Abs(eta), n * hn::Log1p(Doubles(), decays.At(at)));
      const Vector score =
          hn::IfThenElse(hn::And(AreCounts(x), x <= n), hn::Neg(cost), LogDensityOutside(x));
      Store(Load(scores + i) + score, scores + i);
    }
  }
}

void DifferentiateBinomial(CountRows counts, const double* trials, CountDerivatives out) {
  for (int first = 0; first < counts.rows; first += kStripRows) {
    const Strip decays = DecaysAt(counts.eta + first);
    EMFOLD_UNROLL for (int at = 0; at < kStripRows; at += kLanes) {
      const int i = first + at;
      const Vector x = Load(counts.cells + i);
      const Vector n = Load(trials + i);
      const Vector larger = Splat(1) / (Splat(1) + decays.At(at));
      const Vector smaller = decays.At(at) * larger;
      const Vector expected = n * smaller;
      const Vector gradient =
          hn::IfThenElse(Load(counts.eta + i) < Zero(), x - expected, expected - (n - x));
      const auto usable = hn::And(AreCounts(x), x <= n);
      Store(hn::IfThenElseZero(usable, gradient), out.gradient + i);
      Store(hn::IfThenElseZero(usable, expected * larger), out.curvature + i);
    }
  }
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(AddPoissonScores);
HWY_EXPORT(DifferentiatePoisson);
HWY_EXPORT(MarkSuccesses);
HWY_EXPORT(AddBinomialScores);
HWY_EXPORT(DifferentiateBinomial);

bool AddPoissonScores(CountRows counts, const double* base_measure, double* scores) {
  return HWY_DYNAMIC_DISPATCH(AddPoissonScores)(counts, base_measure, scores);
}

void DifferentiatePoisson(CountRows counts, CountDerivatives out) {
  HWY_DYNAMIC_DISPATCH(DifferentiatePoisson)(counts, out);
}

void MarkSuccesses(const double* cells, double trials, int rows, Tile lines) {
  HWY_DYNAMIC_DISPATCH(MarkSuccesses)(cells, trials, rows, lines);
}

void AddBinomialScores(CountRows counts, const double* trials, double* scores) {
  HWY_DYNAMIC_DISPATCH(AddBinomialScores)(counts, trials, scores);
}

void DifferentiateBinomial(CountRows counts, const double* trials, CountDerivatives out) {
  HWY_DYNAMIC_DISPATCH(DifferentiateBinomial)(counts, trials, out);
}

}  // namespace emfold::kernels
#endif
