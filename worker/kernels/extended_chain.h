// The forward-backward recursions of chain.h for a chain with structural zeros. There a state can
// fall any distance behind the others and still matter later, so each probability is a mantissa
// times 2 to an exponent of its own. That needs no exponential or logarithm in the recursion.
//
// The kernels visit only those diagonals of the transitions that have a move. Nothing is scaled to
// add up to 1. Lines are as in chain.h, and their padding stays 0.
#ifndef EMFOLD_WORKER_KERNELS_EXTENDED_CHAIN_H_
#define EMFOLD_WORKER_KERNELS_EXTENDED_CHAIN_H_

#include <span>

#include "worker/kernels/chain.h"

namespace emfold::kernels {

// It is finite, so that the difference of two is no NaN.
inline constexpr double kExponentOfZero = -1e300;
// Below this, exponents stop being exact whole numbers.
inline constexpr double kLeastExactExponent = -0x1p50;

// Only `emitted` and `forward` are used.
struct ExtendedPage {
  Page mantissas;
  Page exponents;
};

// Turns the log-densities in the first `steps` lines of `mantissas.emitted` into the mantissas and
// exponents of exp(log - tops[t]).
void SplitEmissions(int states, int steps, const double* tops, const ExtendedPage& page);

// forward[t] = (forward[t - 1] A) * emitted[t]. A run's first line must be there if it opens.
void ForwardExtended(const Chain& chain, const ExtendedPage& page, std::span<const Run> runs);

// The same recursion from many starts at once, over the steps [begin, end). Line j of the tiles has
// state j's value under each start, and is PadStates long. Only `page.emitted` is read.
void ForwardExtendedStarts(const Chain& chain, const ExtendedPage& page, int begin, int end,
                           Tile mantissas, Tile exponents);

struct ExtendedBackwardLines {
  // A line of beta for each run's last step, times its sequence's weight over its density. Each is
  // left as it is for the step before its run.
  Tile beta_mantissas;
  Tile beta_exponents;
  Tile smoothed;
  Tile counts;
};

// From the last step to the first, with u = emitted[t] * beta:
//   smoothed[t] = forward[t] * beta
//   counts[i][j] += forward[t - 1][i] A[i][j] u[j]
//   beta = A u
void BackwardExtended(const Chain& chain, const ExtendedPage& page, std::span<const Run> runs,
                      const ExtendedBackwardLines& lines);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_EXTENDED_CHAIN_H_
