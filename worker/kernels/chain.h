// The scaled forward-backward recursions of a hidden Markov model, for the E-step of `hmm`. See
// Rabiner, "A tutorial on hidden Markov models and selected applications in speech recognition",
// 1989.
//
// Unlike in the other kernels, a tile here has a line for each step, with the states side by side
// and padded with zeros. In the formulas A is the transition matrix, and * is elementwise.
#ifndef EMFOLD_WORKER_KERNELS_CHAIN_H_
#define EMFOLD_WORKER_KERNELS_CHAIN_H_

#include <cstdint>
#include <span>

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// A sequence whose weight is below this counts as having weight 0, to avoid subnormal products.
inline constexpr double kNegligibleWeight = 1e-150;

// The length and the stride of every line of states: a whole number of the widest vectors.
constexpr int64_t PadStates(int64_t states) { return (states + 7) / 8 * 8; }

// The parameters of the hidden chain.
struct Chain {
  int states;
  const double* initial;
  // A and its transpose, with PadStates lines each.
  ConstTile transitions;
  ConstTile reversed;
};

// The working memory for a run of consecutive steps. `emitted` holds each state's likelihood of the
// step's data. Line -1 of `forward` and of `scales` is the step before the page.
struct Page {
  Tile emitted;
  Tile forward;
  double* scales;
};

// The part of one sequence that lies in a page.
struct Run {
  // The sequence's position in its block.
  int sequence;
  // The lines [begin, end) of the page.
  int begin;
  int end;
  // Whether the run includes the sequence's first step, and whether it includes its last.
  bool opens;
  bool closes;
};

// Runs the forward recursion. With predicted = scales[t - 1] forward[t - 1] A, or `initial` where a
// sequence starts:
//   forward[t] = predicted * emitted[t], and scales[t] = 1 / sum(forward[t]).
// Returns the smallest of those sums and of the entries predicted through A, from which the caller
// can tell whether underflow may have lost accuracy. Steps taken from a guess can make it smaller.
double ForwardSteps(const Chain& chain, const Page& page, std::span<const Run> runs);

// The state and the outputs of the backward recursion.
struct BackwardLines {
  // One line of states, which carries the recursion from a page to the one before it.
  double* beta;
  // Each has a line for each step of the page. `smoothed` gets the weighted posteriors of the
  // states, and `backward_terms` gets the factors that AccumulatePairs needs.
  Tile smoothed;
  Tile backward_terms;
};

// Runs the backward recursion. From the last step to the first, with u = scales[t] emitted[t] *
// beta:
//   smoothed[t] = scales[t] forward[t] * beta
//   backward_terms[t] = scales[t - 1] u, or 0 where a sequence starts
//   beta = A u
// Where a sequence ends, beta starts at the sequence's weight. The scale before a sequence's first
// step must be readable, but its value does not matter.
void BackwardSteps(const Chain& chain, const Page& page, std::span<const Run> runs,
                   const double* weights, const BackwardLines& lines);

// sums[i][j] += sum_t earlier[t][i] backward_terms[t][j]. If earlier[t] is forward[t - 1], then
// sums[i][j] A[i][j] is the expected number of transitions from i to j. `sums` has PadStates lines.
void AccumulatePairs(int states, ConstTile earlier, ConstTile backward_terms, Tile sums);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_CHAIN_H_
