// The order in which chain.cc takes its steps. Each step depends on the one before, so a single
// sequence leaves the CPU waiting. Taking four steps from different places together hides that.
//
// A Recursion has these members:
//
//   kDirection              1 or -1
//   Begin(run)              takes any first step, and returns a Cursor for the rest
//   Advance<n>(t, steps)    takes that many steps from each of n places
//   LineBefore(t)           the line of states that a step at cursor position t starts from
//   Guess(cursor, t)        fills that line with some valid state of the cursor's sequence
#if defined(EMFOLD_WORKER_KERNELS_INTERLEAVING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef EMFOLD_WORKER_KERNELS_INTERLEAVING_INL_H_
#undef EMFOLD_WORKER_KERNELS_INTERLEAVING_INL_H_
#else
#define EMFOLD_WORKER_KERNELS_INTERLEAVING_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "worker/kernels/chain.h"
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

inline constexpr int kTogether = 4;

// A run that is under way: its position, and how many steps it has left.
struct Cursor {
  int t;
  int left;
  int sequence;

  Cursor After(int steps, int direction) const {
    return {.t = t + (direction * steps), .left = left - steps, .sequence = sequence};
  }
};

template <int kRuns, typename Recursion>
HWY_INLINE void AdvanceCursors(Recursion& recursion, std::span<Cursor, kRuns> cursors, int steps) {
  std::array<int, kRuns> firsts = {};
  for (int r = 0; Cursor & cursor : cursors) {
    firsts[r++] = cursor.t;
    cursor = cursor.After(steps, Recursion::kDirection);
  }
  recursion.template Advance<kRuns>(firsts, steps);
}

// Takes the first kRuns cursors as far as they all can go.
template <int kRuns, typename Recursion>
HWY_INLINE void AdvanceToFirstEnd(Recursion& recursion, std::array<Cursor, kTogether>& cursors) {
  const std::span<Cursor, kRuns> first = std::span(cursors).template first<kRuns>();
  AdvanceCursors<kRuns>(recursion, first, std::ranges::min(first, {}, &Cursor::left).left);
}

// Cuts a long run into pieces, and starts all but the first from a guess. Most chains soon forget
// their start, so each piece is then redone from the end of the one before only until its states
// agree with the first try, to a few roundings. See Maleki, Musuvathi and Mytkowicz, "Parallelizing
// dynamic programming through rank convergence", 2014. Returns the steps that are still to take.
template <int kWidth, typename Recursion>
HWY_INLINE Cursor AdvanceInPieces(Recursion& recursion, Cursor whole) {
  constexpr int kStride = 16;
  // The run's last line is never compared, because it may hold what an earlier run left behind.
  const int length = (whole.left - 1) / kTogether;
  std::array<Cursor, kTogether> starts = {};
  for (int r = 0; r < kTogether; ++r) {
    starts[r] = whole.After(r * length, Recursion::kDirection);
    if (r > 0) recursion.Guess(whole, starts[r].t);
  }
  std::array<Cursor, kTogether> pieces = starts;
  AdvanceCursors<kTogether>(recursion, pieces, length);
  pieces = starts;
  for (int redone = kStride; redone <= length; redone += kStride) {
    std::array<std::array<double, kWidth>, kTogether> first_tries = {};
    for (int r = 0; r < kTogether; ++r) {
      const Cursor next = pieces[r].After(kStride, Recursion::kDirection);
      std::copy_n(recursion.LineBefore(next.t), kWidth, first_tries[r].begin());
    }
    AdvanceCursors<kTogether>(recursion, pieces, kStride);
    bool agree = true;
    for (int r = 0; r < kTogether; ++r) {
      agree = agree && std::equal(first_tries[r].begin(), first_tries[r].end(),
                                  recursion.LineBefore(pieces[r].t),
                                  [](double a, double b) { return std::abs(a - b) <= 2e-14 * b; });
    }
    if (agree) return whole.After(kTogether * length, Recursion::kDirection);
  }
  // The second piece began from the true end of the first.
  return pieces[1];
}

// kWidth is that of a line of states, or 0 if a step is long enough to keep the CPU busy.
template <int kWidth, typename Recursion>
HWY_INLINE void InterleaveRuns(Recursion& recursion, std::span<const Run> runs) {
  constexpr int kStepsWorthCutting = 512;
  std::array<Cursor, kTogether> cursors = {};
  int count = 0;
  for (auto next = runs.begin(); next != runs.end() || count > 0;) {
    if (count == kTogether) {
      AdvanceToFirstEnd<kTogether>(recursion, cursors);
    } else if (next != runs.end()) {
      cursors[count++] = recursion.Begin(*next++);
    } else if (count >= 2) {
      AdvanceToFirstEnd<2>(recursion, cursors);
    } else {
      if constexpr (kWidth > 0) {
        if (cursors[0].left >= kStepsWorthCutting)
          cursors[0] = AdvanceInPieces<kWidth>(recursion, cursors[0]);
      }
      AdvanceToFirstEnd<1>(recursion, cursors);
    }
    count -= std::ssize(std::ranges::remove(std::span(cursors).first(count), 0, &Cursor::left));
  }
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
