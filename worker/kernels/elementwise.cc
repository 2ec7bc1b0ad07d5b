#include "worker/kernels/elementwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/elementwise.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "hwy/contrib/math/math-inl.h"
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

void Log1p(double* values, int rows) {
  for (int i = 0; i < rows; i += kLanes) Store(hn::Log1p(Doubles(), Load(values + i)), values + i);
}

void Exp(double* values, int rows) {
  for (int i = 0; i < rows; i += kLanes) Store(hn::Exp(Doubles(), Load(values + i)), values + i);
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(Log1p);
HWY_EXPORT(Exp);

void Log1p(double* values, int rows) { HWY_DYNAMIC_DISPATCH(Log1p)(values, rows); }
void Exp(double* values, int rows) { HWY_DYNAMIC_DISPATCH(Exp)(values, rows); }

}  // namespace emfold::kernels
#endif
