#include "worker/kernels/chain.h"

#include <algorithm>
#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/chain.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "worker/kernels/interleaving-inl.h"
#include "worker/kernels/state_layout-inl.h"
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

// A step is scaled only when the next one uses it, so the division overlaps the product with A.
template <typename Layout>
struct ForwardRecursion {
  static constexpr int kDirection = 1;

  HWY_INLINE Cursor Begin(Run run) {
    const Cursor cursor = {.t = run.begin, .left = run.end - run.begin, .sequence = run.sequence};
    if (!run.opens) return cursor;
    Vector sums = SmallestNormal();
    for (int j = 0; j < layout.states(); j += kLanes)
      sums = sums + ApplyEmission(run.begin, j, Load(chain.initial + j));
    Rescale(run.begin, sums);
    return cursor.After(1, kDirection);
  }

  HWY_INLINE double* LineBefore(int t) const { return layout.WithStride(page.forward)[t - 1]; }

  HWY_INLINE void Guess(Cursor cursor, int t) const {
    std::copy_n(LineBefore(cursor.t), layout.states(), LineBefore(t));
    page.scales[t - 1] = page.scales[cursor.t - 1];
  }

  template <int kRuns>
  HWY_INLINE void Advance(std::array<int, kRuns> t, int steps) {
    Vector scales[kRuns];
    EMFOLD_UNROLL for (int r = 0; r < kRuns; ++r) scales[r] = Splat(page.scales[t[r] - 1]);
    for (; steps > 0; --steps) {
      Lines<kRuns> earlier;
      Vector sums[kRuns];
      EMFOLD_UNROLL for (int r = 0; r < kRuns; ++r) {
        earlier[r] = LineBefore(t[r]);
        sums[r] = SmallestNormal();
      }
      layout.template Multiply<kRuns>(
          earlier, chain.transitions, [&](int r, int j, Vector product) HWY_ATTR {
            const Vector predicted = product * scales[r];
            sums[r] = sums[r] + ApplyEmission(t[r], j, predicted);
            least = hn::Min(least, j + kLanes >= layout.states() ? predicted + padding : predicted);
          });
      EMFOLD_UNROLL for (int r = 0; r < kRuns; ++r) scales[r] = Rescale(t[r]++, sums[r]);
    }
  }

  // Sums start just above 0, so that their reciprocals stay finite.
  static HWY_INLINE Vector SmallestNormal() { return Splat(std::numeric_limits<double>::min()); }

  HWY_INLINE Vector ApplyEmission(int t, int j, Vector predicted) const {
    const Vector joint = predicted * Load(layout.WithStride(page.emitted)[t] + j);
    Store(joint, layout.WithStride(page.forward)[t] + j);
    return joint;
  }

  HWY_INLINE Vector Rescale(int t, Vector sums) {
    const Vector sum = hn::SumOfLanes(Doubles(), sums);
    least = hn::Min(least, sum);
    const Vector scale = Splat(1) / sum;
    page.scales[t] = hn::GetLane(scale);
    return scale;
  }

  Layout layout;
  Chain chain;
  Page page;
  // 1 in the lanes of the last vector that hold no state, so that they do not lower the minimum.
  Vector padding;
  Vector least;
};

double ForwardSteps(const Chain& chain, const Page& page, std::span<const Run> runs) {
  return WithStateLayout(chain.states, [&](auto layout) HWY_ATTR {
    const auto holds_state = hn::FirstN(Doubles(), ((chain.states - 1) % kLanes) + 1);
    ForwardRecursion<decltype(layout)> recursion = {
        .layout = layout,
        .chain = chain,
        .page = page,
        .padding = hn::IfThenZeroElse(holds_state, Splat(1)),
        .least = Splat(1)};
    InterleaveRuns<decltype(layout)::kFixedWidth>(recursion, runs);
    return hn::GetLane(hn::MinOfLanes(Doubles(), recursion.least));
  });
}

// Beta is not stored for each step. It goes straight into the step's backward terms, whose product
// with A is the scale of the step before times its beta. A cursor is at the last step that it took.
template <typename Layout>
struct BackwardRecursion {
  static constexpr int kDirection = -1;

  HWY_INLINE Cursor Begin(Run run) const {
    const Cursor cursor = {
        .t = run.end - 1, .left = run.end - run.begin - 1, .sequence = run.sequence};
    if (run.closes) {
      Guess(cursor, cursor.t);
      return cursor;
    }
    for (int j = 0; j < layout.states(); j += kLanes)
      Smooth(cursor.t, j, Splat(page.scales[cursor.t]) * Load(lines.beta + j));
    return cursor;
  }

  HWY_INLINE double* LineBefore(int t) const { return layout.WithStride(lines.backward_terms)[t]; }

  // As if the sequence ended at step t.
  HWY_INLINE void Guess(Cursor cursor, int t) const {
    const double weight = weights[cursor.sequence];
    const Vector scaled_beta = Splat(weight < kNegligibleWeight ? 0 : weight * page.scales[t]);
    for (int j = 0; j < layout.states(); j += kLanes) Smooth(t, j, scaled_beta);
  }

  template <int kRuns>
  HWY_INLINE void Advance(std::array<int, kRuns> t, int steps) const {
    for (; steps > 0; --steps) {
      Lines<kRuns> later;
      EMFOLD_UNROLL for (int r = 0; r < kRuns; ++r) later[r] = LineBefore(t[r]--);
      layout.template Multiply<kRuns>(later, reversed,
                                      [&](int r, int j, Vector scaled_beta)
                                          HWY_ATTR { Smooth(t[r], j, scaled_beta); });
    }
  }

  // Call only after Begin has run for every run, because it may overwrite `lines.beta`.
  HWY_INLINE void End(Run run) const {
    double* terms = LineBefore(run.begin);
    if (run.opens) {
      for (int j = 0; j < layout.states(); j += kLanes) Store(Zero(), terms + j);
      return;
    }
    const Vector scale = Splat(page.scales[run.begin - 1]);
    layout.template Multiply<1>({terms}, reversed,
                                [&](int /*r*/, int j, Vector scaled_beta)
                                    HWY_ATTR { Store(scaled_beta / scale, lines.beta + j); });
  }

  HWY_INLINE void Smooth(int t, int j, Vector scaled_beta) const {
    const Vector emitted = Load(layout.WithStride(page.emitted)[t] + j) * Splat(page.scales[t - 1]);
    const Vector forward = Load(layout.WithStride(page.forward)[t] + j);
    Store(emitted * scaled_beta, LineBefore(t) + j);
    Store(forward * scaled_beta, layout.WithStride(lines.smoothed)[t] + j);
  }

  Layout layout;
  ConstTile reversed;
  Page page;
  const double* weights;
  BackwardLines lines;
};

void BackwardSteps(const Chain& chain, const Page& page, std::span<const Run> runs,
                   const double* weights, const BackwardLines& lines) {
  WithStateLayout(chain.states, [&](auto layout) HWY_ATTR {
    const BackwardRecursion<decltype(layout)> recursion = {.layout = layout,
                                                           .reversed = chain.reversed,
                                                           .page = page,
                                                           .weights = weights,
                                                           .lines = lines};
    InterleaveRuns<decltype(layout)::kFixedWidth>(recursion, runs);
    for (const Run& run : runs) recursion.End(run);
  });
}

// Adds to four lines of `sums` from `top`, and at most kWidth vectors of columns from `first`.
template <int kWidth>
void AddPairTile(int states, ConstTile earlier, ConstTile backward_terms, int top, int first,
                 Tile sums) {
  constexpr int kHeight = 4;
  if constexpr (kWidth > 1) {
    if (first + ((kWidth - 1) * kLanes) >= states)
      return AddPairTile<kWidth - 1>(states, earlier, backward_terms, top, first, sums);
  }
  Vector pairs[kHeight][kWidth];
  Clear(pairs);
  for (int t = 0; t < backward_terms.lines; ++t) {
    Vector held[kWidth];
    EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) {
      const int j = first + (w * kLanes);
      held[w] = Load(backward_terms[t] + j);
    }
    EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) {
      const Vector factor = Splat(earlier[t][top + a]);
      EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) pairs[a][w] =
          hn::MulAdd(factor, held[w], pairs[a][w]);
    }
  }
  EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) {
    EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) {
      const int j = first + (w * kLanes);
      Store(Load(sums[top + a] + j) + pairs[a][w], sums[top + a] + j);
    }
  }
}

void AccumulatePairs(int states, ConstTile earlier, ConstTile backward_terms, Tile sums) {
  constexpr int kWidth = kAccumulators / 4;
  // This many steps stay in the L1 cache while every register tile visits them.
  const auto at_once = static_cast<int>(std::max<int64_t>(1024 / backward_terms.stride, 16));
  for (int t = 0; t < backward_terms.lines; t += at_once) {
    const int steps = std::min(at_once, backward_terms.lines - t);
    for (int top = 0; top < states; top += 4) {
      for (int first = 0; first < states; first += kWidth * kLanes) {
        AddPairTile<kWidth>(states, earlier.Lines(t, steps), backward_terms.Lines(t, steps), top,
                            first, sums);
      }
    }
  }
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(ForwardSteps);
HWY_EXPORT(BackwardSteps);
HWY_EXPORT(AccumulatePairs);

double ForwardSteps(const Chain& chain, const Page& page, std::span<const Run> runs) {
  return HWY_DYNAMIC_DISPATCH(ForwardSteps)(chain, page, runs);
}

void BackwardSteps(const Chain& chain, const Page& page, std::span<const Run> runs,
                   const double* weights, const BackwardLines& lines) {
  HWY_DYNAMIC_DISPATCH(BackwardSteps)(chain, page, runs, weights, lines);
}

void AccumulatePairs(int states, ConstTile earlier, ConstTile backward_terms, Tile sums) {
  HWY_DYNAMIC_DISPATCH(AccumulatePairs)(states, earlier, backward_terms, sums);
}

}  // namespace emfold::kernels
#endif
