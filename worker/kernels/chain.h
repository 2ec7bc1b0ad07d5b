// The scaled forward-backward recursions of a hidden Markov chain. Unlike the other kernels these
// keep a line for each step, with the states side by side and padded with zeros.
#ifndef EMFOLD_WORKER_KERNELS_CHAIN_H_
#define EMFOLD_WORKER_KERNELS_CHAIN_H_

#include <cstdint>

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// The length of a line of states: a whole number of the widest vectors.
constexpr int64_t PadStates(int64_t states) { return (states + 7) / 8 * 8; }

struct Chain {
  int states;
  const double* initial;
  // A and its transpose, with PadStates lines each.
  ConstTile transitions;
  ConstTile reversed;
};

// Consecutive steps of one sequence. Line -1 of `forward` and of `scales` is the step before.
struct Stretch {
  int steps;
  // Whether the first step starts its sequence.
  bool opens;
  ConstTile emitted;
  Tile forward;
  double* scales;
};

// With predicted = scales[t - 1] forward[t - 1] A, or `initial` where a sequence starts:
//   forward[t] = predicted * emitted[t], and scales[t] = 1 / sum(forward[t]).
// Returns the least of those sums and of the entries that were predicted through A.
double ForwardSteps(const Chain& chain, const Stretch& stretch);

// From the last step back, with u = scales[t] emitted[t] * beta:
//   smoothed[t] = scales[t] forward[t] * beta; pulls[t] = scales[t - 1] u; and then beta = A u.
// Where a sequence starts the pull is 0.
void BackwardSteps(const Chain& chain, const Stretch& stretch, double* beta, Tile smoothed,
                   Tile pulls);

// sums[i][j] += sum_t earlier[t][i] pulls[t][j]. `sums` has PadStates lines.
void AccumulatePairs(int states, ConstTile earlier, ConstTile pulls, Tile sums);

// to[j][i] = from[i][j].
void Transpose(ConstTile from, Tile to);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_CHAIN_H_
