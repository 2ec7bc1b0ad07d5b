#include "worker/kernels/elementwise.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/elementwise.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "hwy/contrib/math/math-inl.h"
#include "worker/kernels/exponential-inl.h"
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

void Log1p(double* values, int rows) {
  for (int i = 0; i < rows; i += kLanes) Store(hn::Log1p(Doubles(), Load(values + i)), values + i);
}

void Exp(double* values, int rows) {
  for (int i = 0; i < rows; i += kLanes) Store(hn::Exp(Doubles(), Load(values + i)), values + i);
}

HWY_INLINE void LogStrip(const double* from, double* to) {
  Strip logs(from);
  // Scaling by 2^54 makes a subnormal number normal, and LogOfNormal undoes the scaling.
  logs.Update([](Vector p, int /*at*/) HWY_ATTR { return p * Splat(0x1p54); });
  LogOfNormal(logs.vectors, 54);
  StoreStrip(to, [&](int at) HWY_ATTR {
    const Vector p = Load(from + at);
    return hn::IfThenElse(p > Zero(), logs.At(at), MinusInfinity());
  });
}

void LogProbabilities(const double* from, int64_t count, double* to) {
  int64_t i = 0;
  for (; i + kStripRows <= count; i += kStripRows) LogStrip(from + i, to + i);
  if (i == count) return;
  HWY_ALIGN double rest[kStripRows] = {};
  std::copy(from + i, from + count, rest);
  LogStrip(rest, rest);
  std::copy_n(rest, count - i, to + i);
}

int64_t LeadingFractions(const double* x, int64_t count, double least, double greatest) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Vector cell = Load(x + i);
    const auto is_within = hn::And(cell >= Splat(least), cell <= Splat(greatest));
    if (!hn::AllTrue(Doubles(), hn::And(is_within, cell > hn::Floor(cell)))) break;
  }
  while (i < count && x[i] >= least && x[i] <= greatest && x[i] > std::floor(x[i])) ++i;
  return i;
}

void MarkCounts(const double* x, int rows, Marks marks, double* counts) {
  for (int i = 0; i < rows; i += kLanes) {
    const Vector cell = Load(x + i);
    const auto usable = hn::And(cell >= Zero(), cell == hn::Floor(cell));
    Store(hn::IfThenElseZero(usable, Splat(1)), marks.present + i);
    Store(hn::IfThenZeroElse(usable, LogDensityOutside(cell)), marks.base_measure + i);
    // The count's product with a log must not overflow, or a density of 0 would become NaN.
    Store(hn::IfThenElseZero(usable, hn::Min(cell, Splat(1e305))), counts + i);
  }
}

void MarkPositives(const double* x, const double* log_x, double power, int rows, Marks marks) {
  for (int i = 0; i < rows; i += kLanes) {
    const Vector cell = Load(x + i);
    const auto usable = cell > Zero();
    Store(hn::IfThenElseZero(usable, Splat(1)), marks.present + i);
    Store(hn::IfThenElse(usable, Splat(power) * Load(log_x + i), LogDensityOutside(cell)),
          marks.base_measure + i);
  }
}

void KeepPresent(const double* x, const double* present, int rows, double* clean) {
  for (int i = 0; i < rows; i += kLanes)
    Store(hn::IfThenElseZero(Load(present + i) > Zero(), Load(x + i)), clean + i);
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(Log1p);
HWY_EXPORT(Exp);
HWY_EXPORT(LogProbabilities);
HWY_EXPORT(LeadingFractions);
HWY_EXPORT(MarkCounts);
HWY_EXPORT(MarkPositives);
HWY_EXPORT(KeepPresent);

void KeepPresent(const double* x, const double* present, int rows, double* clean) {
  HWY_DYNAMIC_DISPATCH(KeepPresent)(x, present, rows, clean);
}

void Log1p(double* values, int rows) { HWY_DYNAMIC_DISPATCH(Log1p)(values, rows); }

void Exp(double* values, int rows) { HWY_DYNAMIC_DISPATCH(Exp)(values, rows); }

void LogProbabilities(const double* from, int64_t count, double* to) {
  HWY_DYNAMIC_DISPATCH(LogProbabilities)(from, count, to);
}

int64_t LeadingFractions(const double* x, int64_t count, double least, double greatest) {
  return HWY_DYNAMIC_DISPATCH(LeadingFractions)(x, count, least, greatest);
}

void MarkCounts(const double* x, int rows, Marks marks, double* counts) {
  HWY_DYNAMIC_DISPATCH(MarkCounts)(x, rows, marks, counts);
}

void MarkPositives(const double* x, const double* log_x, double power, int rows, Marks marks) {
  HWY_DYNAMIC_DISPATCH(MarkPositives)(x, log_x, power, rows, marks);
}

}  // namespace emfold::kernels
#endif
