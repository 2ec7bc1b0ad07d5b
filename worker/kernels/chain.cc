#include "worker/kernels/chain.h"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/chain.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

// Gives `finish` each vector of v M, for a strip of at most kWidth vectors from column `first`.
// Even and odd lines have their own sums, which halves the chain of dependent additions.
template <int kWidth, typename Finish>
HWY_INLINE void MultiplyStrip(const double* v, ConstTile matrix, int states, int first,
                              const Finish& finish) {
  if constexpr (kWidth > 1) {
    if (first + ((kWidth - 1) * kLanes) >= states)
      return MultiplyStrip<kWidth - 1>(v, matrix, states, first, finish);
  }
  Vector even[kWidth];
  Vector odd[kWidth];
  EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) even[w] = odd[w] = Zero();
  for (int i = 0; i < states; i += 2) {
    const Vector upper = Splat(v[i]);
    const Vector lower = Splat(v[i + 1]);
    EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) {
      const int j = first + (w * kLanes);
      even[w] = hn::MulAdd(upper, Load(matrix[i] + j), even[w]);
      odd[w] = hn::MulAdd(lower, Load(matrix[i + 1] + j), odd[w]);
    }
  }
  EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) finish(first + (w * kLanes), even[w] + odd[w]);
}

template <typename Finish>
HWY_INLINE void Multiply(const double* v, ConstTile matrix, int states, const Finish& finish) {
  constexpr int kWidth = 4;
  for (int first = 0; first < states; first += kWidth * kLanes)
    MultiplyStrip<kWidth>(v, matrix, states, first, finish);
}

// A step is scaled only when the next one uses it, so the division overlaps the product with A.
double ForwardSteps(const Chain& chain, const Stretch& stretch) {
  const auto [steps, opens, emitted, forward, scales] = stretch;
  const int states = chain.states;
  const ConstTile transitions = chain.transitions;
  Vector least = Splat(1);
  for (int t = 0; t < steps; ++t) {
    Vector sums = Zero();
    const auto observe = [&, seen = emitted[t], out = forward[t]](int j, Vector predicted)
                             HWY_ATTR {
                               const Vector joint = predicted * Load(seen + j);
                               Store(joint, out + j);
                               sums = sums + joint;
                             };
    if (t == 0 && opens) {
      for (int j = 0; j < states; j += kLanes) observe(j, Load(chain.initial + j));
    } else {
      const Vector scale = Splat(scales[t - 1]);
      Multiply(forward[t - 1], transitions, states, [&](int j, Vector product) HWY_ATTR {
        const Vector predicted = product * scale;
        least = hn::Min(least, hn::IfThenElse(hn::FirstN(Doubles(), std::min(states - j, kLanes)),
                                              predicted, least));
        observe(j, predicted);
      });
    }
    const double sum = Sum(sums);
    least = hn::Min(least, Splat(sum));
    scales[t] = 1 / std::max(sum, std::numeric_limits<double>::min());
  }
  return hn::GetLane(hn::MinOfLanes(Doubles(), least));
}

void BackwardSteps(const Chain& chain, const Stretch& stretch, double* beta, Tile smoothed,
                   Tile pulls) {
  const auto [steps, opens, emitted, forward, scales] = stretch;
  const int states = chain.states;
  const ConstTile reversed = chain.reversed;
  for (int t = steps - 1; t >= 0; --t) {
    const Vector scale = Splat(scales[t]);
    double* pull = pulls[t];
    for (int j = 0; j < states; j += kLanes) {
      const Vector future = Load(beta + j);
      Store((Load(forward[t] + j) * scale) * future, smoothed[t] + j);
      Store((Load(emitted[t] + j) * scale) * future, pull + j);
    }
    Multiply(pull, reversed, states,
             [beta](int j, Vector product) HWY_ATTR { Store(product, beta + j); });
    const Vector scale_before = t == 0 && opens ? Zero() : Splat(scales[t - 1]);
    for (int j = 0; j < states; j += kLanes) Store(Load(pull + j) * scale_before, pull + j);
  }
}

// For four lines of `sums` from `top`, and at most kWidth vectors from column `first`.
template <int kWidth>
void AddPairTile(int states, ConstTile earlier, ConstTile pulls, int top, int first, Tile sums) {
  constexpr int kHeight = 4;
  if constexpr (kWidth > 1) {
    if (first + ((kWidth - 1) * kLanes) >= states)
      return AddPairTile<kWidth - 1>(states, earlier, pulls, top, first, sums);
  }
  Vector pairs[kHeight][kWidth];
  EMFOLD_UNROLL for (auto& line : pairs) {
    EMFOLD_UNROLL for (Vector& pair : line) pair = Zero();
  }
  for (int t = 0; t < pulls.lines; ++t) {
    Vector held[kWidth];
    EMFOLD_UNROLL for (int w = 0; w < kWidth; ++w) {
      const int j = first + (w * kLanes);
      held[w] = Load(pulls[t] + j);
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

void AccumulatePairs(int states, ConstTile earlier, ConstTile pulls, Tile sums) {
  constexpr int kWidth = kAccumulators / 4;
  for (int top = 0; top < states; top += 4) {
    for (int first = 0; first < states; first += kWidth * kLanes) {
      AddPairTile<kWidth>(states, earlier, pulls, top, first, sums);
    }
  }
}

void Transpose(ConstTile from, Tile to) {
  int i = 0;
#if HWY_TARGET != HWY_SCALAR
  // Two by two, which halves the loads and the stores.
  const hn::Full128<double> pair;
  for (const int even = to.lines / 2 * 2; i + 1 < from.lines; i += 2) {
    for (int j = 0; j < even; j += 2) {
      const auto upper = hn::LoadU(pair, from[i] + j);
      const auto lower = hn::LoadU(pair, from[i + 1] + j);
      hn::StoreU(hn::InterleaveLower(pair, upper, lower), pair, to[j] + i);
      hn::StoreU(hn::InterleaveUpper(pair, upper, lower), pair, to[j + 1] + i);
    }
    if (even == to.lines) continue;
    to[even][i] = from[i][even];
    to[even][i + 1] = from[i + 1][even];
  }
#endif
  for (; i < from.lines; ++i) {
    for (int j = 0; j < to.lines; ++j) to[j][i] = from[i][j];
  }
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(ForwardSteps);
HWY_EXPORT(BackwardSteps);
HWY_EXPORT(AccumulatePairs);
HWY_EXPORT(Transpose);

double ForwardSteps(const Chain& chain, const Stretch& stretch) {
  return HWY_DYNAMIC_DISPATCH(ForwardSteps)(chain, stretch);
}

void BackwardSteps(const Chain& chain, const Stretch& stretch, double* beta, Tile smoothed,
                   Tile pulls) {
  HWY_DYNAMIC_DISPATCH(BackwardSteps)(chain, stretch, beta, smoothed, pulls);
}

void AccumulatePairs(int states, ConstTile earlier, ConstTile pulls, Tile sums) {
  HWY_DYNAMIC_DISPATCH(AccumulatePairs)(states, earlier, pulls, sums);
}

void Transpose(ConstTile from, Tile to) { HWY_DYNAMIC_DISPATCH(Transpose)(from, to); }

}  // namespace emfold::kernels
#endif
