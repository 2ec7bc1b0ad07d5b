// Products of lines of states with a transition matrix, for the recursions of chain.cc.
#if defined(EMFOLD_WORKER_KERNELS_STATE_LAYOUT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef EMFOLD_WORKER_KERNELS_STATE_LAYOUT_INL_H_
#undef EMFOLD_WORKER_KERNELS_STATE_LAYOUT_INL_H_
#else
#define EMFOLD_WORKER_KERNELS_STATE_LAYOUT_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>

#include "worker/kernels/chain.h"
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

// One line of states from each of some runs, which share the loads of the matrix.
template <int kRuns>
using Lines = std::array<const double*, kRuns>;

// Computes each run's product v M for kWidth vectors of columns from `first`, and calls
// finish(run, column, product). A narrow strip uses several partial sums, which shortens the chain
// of dependent additions.
template <int kRuns, int kWidth, typename Finish>
HWY_INLINE void MultiplyStrip(const Lines<kRuns>& v, ConstTile matrix, int states, int first,
                              const Finish& finish) {
  constexpr int kDepth = std::bit_floor(std::clamp(8U / (kRuns * kWidth), 1U, 4U));
  Vector sums[kDepth][kRuns][kWidth];
  Clear(sums);
  const auto add_line = [&](int i, Vector(&to)[kRuns][kWidth]) HWY_ATTR {
    Vector held[kWidth];
    EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) held[w] = Load(matrix[i] + first + (w * kLanes));
    EMFOLD_UNROLL for (int r = 0; r < kRuns; ++r) {
      const Vector factor = Splat(v[r][i]);
      EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) to[r][w] =
          hn::MulAdd(factor, held[w], to[r][w]);
    }
  };
  _Pragma("GCC unroll 4") for (int i = 0; i < states; i += kDepth) {
    EMFOLD_UNROLL for (int d = 0; d < kDepth; ++d) add_line(i + d, sums[d]);
  }
  EMFOLD_UNROLL for (int r = 0; r < kRuns; ++r) {
    EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) {
      if constexpr (kDepth >= 2) sums[0][r][w] += sums[1][r][w];
      if constexpr (kDepth == 4) sums[0][r][w] += sums[2][r][w] + sums[3][r][w];
      finish(r, first + (w * kLanes), sums[0][r][w]);
    }
  }
}

constexpr int kWidestStrip = 8;
constexpr int kWidestLayout = 4;

// The width of a line of states: kVectors vectors, or a width known only at run time if that is 0.
// With few states, run-time loop bounds and strides would cost more than the arithmetic.
template <int kVectors>
struct StateLayout {
  static constexpr int kFixedWidth = kVectors * kLanes;

  int true_states;

  int states() const { return kVectors > 0 ? kFixedWidth : true_states; }

  template <typename T>
  BasicTile<T> WithStride(BasicTile<T> tile) const {
    return {.data = tile.data, .stride = PadStates(states())};
  }

  static constexpr int WidthFor(int runs) {
    return std::min(kVectors > 0 ? kVectors : kWidestStrip, kAccumulators / runs);
  }

  // Passes each vector of each run's product v M to `finish`.
  template <int kRuns, int kWidth = WidthFor(kRuns), typename Finish>
  HWY_INLINE void Multiply(const Lines<kRuns>& v, ConstTile matrix, const Finish& finish,
                           int first = 0) const {
    for (; first + ((kWidth - 1) * kLanes) < states(); first += kWidth * kLanes)
      MultiplyStrip<kRuns, kWidth>(v, WithStride(matrix), states(), first, finish);
    if constexpr (kVectors == 0 ? kWidth > 1 : kVectors % kWidth > 0)
      Multiply<kRuns, kWidth / 2>(v, matrix, finish, first);
  }
};

template <int kVectors = 1, typename Use>
HWY_INLINE auto WithStateLayout(int states, const Use& use) {
  if constexpr (kVectors > kWidestLayout) {
    return use(StateLayout<0>{states});
  } else {
    return states <= kVectors * kLanes ? use(StateLayout<kVectors>{states})
                                       : WithStateLayout<kVectors + 1>(states, use);
  }
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
