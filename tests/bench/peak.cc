#include "tests/bench/peak.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/bench/peak.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

double MultiplyAndAdd(int rounds, double& operations) {
  // Enough to hide the latency, and no more than EMFOLD_UNROLL keeps in registers.
  constexpr int kChains = HWY_MAX(kAccumulators, 12);
  const Vector factor = Splat(1.0 / rounds);
  Vector chains[kChains];
  EMFOLD_UNROLL for (int c = 0; c < kChains; ++c) chains[c] = Splat(c);
  for (int round = 0; round < rounds; ++round) {
    EMFOLD_UNROLL for (Vector& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
  operations += 2.0 * kLanes * kChains * rounds;
  Vector total = Zero();
  EMFOLD_UNROLL for (const Vector& chain : chains) total = total + chain;
  return Sum(total);
}

double ReadAll(std::span<const double> values) {
  Strip even;
  Strip odd;
  for (size_t i = 0; i < values.size(); i += 2 * kStripRows) {
    even.Update([&](Vector sum, int at) HWY_ATTR { return sum + Load(&values[i + at]); });
    odd.Update([&](Vector sum, int at)
                   HWY_ATTR { return sum + Load(&values[i + kStripRows + at]); });
  }
  return even.Total() + odd.Total();
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(MultiplyAndAdd);
HWY_EXPORT(ReadAll);

double MultiplyAndAdd(int rounds, double& operations) {
  return HWY_DYNAMIC_DISPATCH(MultiplyAndAdd)(rounds, operations);
}

double ReadAll(std::span<const double> values) { return HWY_DYNAMIC_DISPATCH(ReadAll)(values); }

}  // namespace emfold::kernels
#endif
