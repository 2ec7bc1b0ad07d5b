// The scaled forward-backward recursions of a hidden Markov chain. Unlike the other kernels these
// keep a line for each step, with the states side by side and padded with zeros.
#ifndef EMFOLD_WORKER_KERNELS_CHAIN_H_
#define EMFOLD_WORKER_KERNELS_CHAIN_H_

#include <cstdint>
#include <span>

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// Less than this of a sequence counts as none, which keeps products clear of subnormal numbers.
inline constexpr double kNegligibleWeight = 1e-150;

// The length and the stride of every line of states: a whole number of the widest vectors.
constexpr int64_t PadStates(int64_t states) { return (states + 7) / 8 * 8; }

struct Chain {
  int states;
  const double* initial;
  // A and its transpose, with PadStates lines each.
  ConstTile transitions;
  ConstTile reversed;
};

// Lines for consecutive steps. Line -1 of `forward` and of `scales` is the step before.
struct Page {
  Tile emitted;
  Tile forward;
  double* scales;
};

// One sequence's part of a page.
struct Run {
  // A row of the block of sequences.
  int sequence;
  // Lines of the page.
  int begin;
  int end;
  // Whether it has the sequence's first step, and its last.
  bool opens;
  bool closes;
};

// With predicted = scales[t - 1] forward[t - 1] A, or `initial` where a sequence starts:
//   forward[t] = predicted * emitted[t], and scales[t] = 1 / sum(forward[t]).
// Returns the least of those sums and of the entries that were predicted through A.
double ForwardSteps(const Chain& chain, const Page& page, std::span<const Run> runs);

// What the backward pass carries from a page to the one before it, and what it writes.
struct BackwardLines {
  // A line of states.
  double* beta;
  // A line for each step of the page.
  Tile smoothed;
  Tile pulls;
};

// From the last step back, with u = scales[t] emitted[t] * beta:
//   smoothed[t] = scales[t] forward[t] * beta; pulls[t] = scales[t - 1] u; and then beta = A u.
// Where a sequence ends, beta is its weight. Where one starts the pull is 0.
void BackwardSteps(const Chain& chain, const Page& page, std::span<const Run> runs,
                   const double* weights, const BackwardLines& lines);

// sums[i][j] += sum_t earlier[t][i] pulls[t][j]. `sums` has PadStates lines.
void AccumulatePairs(int states, ConstTile earlier, ConstTile pulls, Tile sums);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_CHAIN_H_
