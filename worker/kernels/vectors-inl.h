// Short names for Highway's vector operations, and small register tiles, which the kernels share.
// Highway includes this file once for each instruction set, which is why its guard toggles.
#if defined(EMFOLD_WORKER_KERNELS_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef EMFOLD_WORKER_KERNELS_VECTORS_INL_H_
#undef EMFOLD_WORKER_KERNELS_VECTORS_INL_H_
#else
#define EMFOLD_WORKER_KERNELS_VECTORS_INL_H_
#endif

#include <algorithm>

#include "hwy/highway.h"
#include "worker/kernels/tile.h"

// Register tiles are small arrays, which stay in registers only if their loops are unrolled.
#define EMFOLD_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;

inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(Doubles()));
static_assert(kRowGroup % (2 * kLanes) == 0);

// How many sums a register tile can hold beside its operands.
inline constexpr int kAccumulators = (HWY_ARCH_ARM_A64 || kLanes == 8) ? 16 : 8;

HWY_INLINE Vector Load(const double* from) { return hn::LoadU(Doubles(), from); }
HWY_INLINE void Store(Vector values, double* to) { hn::StoreU(values, Doubles(), to); }
HWY_INLINE Vector Splat(double value) { return hn::Set(Doubles(), value); }
HWY_INLINE Vector Zero() { return hn::Zero(Doubles()); }
HWY_INLINE double Sum(Vector values) { return hn::GetLane(hn::SumOfLanes(Doubles(), values)); }

HWY_INLINE Vector MinusInfinity() { return hn::Neg(hn::Inf(Doubles())); }

// The log-density of a cell outside a support: 0 for a missing one, and otherwise -inf.
HWY_INLINE Vector LogDensityOutside(Vector x) {
  return hn::IfThenZeroElse(hn::IsNaN(x), MinusInfinity());
}

// Zeroes a register tile of any shape. On NEON, `= {}` would leave its vectors as they were.
HWY_INLINE void Clear(Vector& vector) { vector = Zero(); }
template <typename Part, int kParts>
HWY_INLINE void Clear(Part (&tile)[kParts]) {
  EMFOLD_UNROLL for (int part = 0; part < kParts; ++part) Clear(tile[part]);
}

inline constexpr int kStripRows = std::min(kRowGroup, 4 * kLanes);

// kStripRows consecutive rows held in a few registers, which are enough to hide the latency of an
// addition. Callbacks get `at`, the position within the strip of a vector's first row.
struct Strip {
  HWY_INLINE Strip() { Clear(vectors); }
  HWY_INLINE explicit Strip(const double* from) {
    EMFOLD_UNROLL for (int at = 0; at < kStripRows; at += kLanes) vectors[at / kLanes] =
        Load(from + at);
  }

  HWY_INLINE Vector At(int at) const { return vectors[at / kLanes]; }

  template <typename Function>
  HWY_INLINE void Update(const Function& function) {
    EMFOLD_UNROLL for (int at = 0; at < kStripRows; at += kLanes) vectors[at / kLanes] =
        function(At(at), at);
  }

  HWY_INLINE void StoreTo(double* to) const {
    EMFOLD_UNROLL for (int at = 0; at < kStripRows; at += kLanes) Store(At(at), to + at);
  }

  HWY_INLINE double Total() const {
    Vector sum = At(0);
    EMFOLD_UNROLL for (int at = kLanes; at < kStripRows; at += kLanes) sum = sum + At(at);
    return Sum(sum);
  }

  Vector vectors[kStripRows / kLanes];
};

template <typename Function>
HWY_INLINE void StoreStrip(double* to, const Function& function) {
  EMFOLD_UNROLL for (int at = 0; at < kStripRows; at += kLanes) Store(function(at), to + at);
}

#if HWY_TARGET == HWY_SCALAR
HWY_INLINE void AddSums(Vector first, Vector second, double* to) {
  to[0] += Sum(first);
  to[1] += Sum(second);
}
#else
// to[0] += the even lanes; to[1] += the odd lanes.
template <typename Tag>
HWY_INLINE void AddAlternateLanes(Tag tag, hn::Vec<Tag> values, double* to) {
  if constexpr (hn::MaxLanes(Tag()) == 2) {
    hn::StoreU(hn::LoadU(tag, to) + values, tag, to);
  } else {
    const hn::Half<Tag> half;
    AddAlternateLanes(half, hn::LowerHalf(half, values) + hn::UpperHalf(half, values), to);
  }
}

// to[0] += Sum(first); to[1] += Sum(second), for the price of one sum.
HWY_INLINE void AddSums(Vector first, Vector second, double* to) {
  const Doubles tag;
  AddAlternateLanes(
      tag, hn::InterleaveLower(tag, first, second) + hn::InterleaveUpper(tag, first, second), to);
}
#endif

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
