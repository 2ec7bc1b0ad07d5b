// A long sequence of an hmm is cut into "segments", which threads and ranks take separately. A
// segment's Seam is all that it needs to know of the other segments, for its results to be those of
// the whole sequence. Each segment first gives its Transfer, and hidden/join.h makes the seams from
// those.
#ifndef EMFOLD_WORKER_MODEL_NODE_SEAM_H_
#define EMFOLD_WORKER_MODEL_NODE_SEAM_H_

#include <cstdint>
#include <span>
#include <vector>

namespace emfold {

struct Seam {
  // The log-probability of each state at the step before the segment, given the steps up to there.
  // Empty if the segment opens its sequence.
  std::span<const double> before;
  // The log-density of all the later steps given each state at the segment's last step, less the
  // greatest of those. Empty if the segment closes its sequence.
  std::span<const double> after;
  // The states of the Viterbi path at those two steps, or -1 where there is none.
  int state_before = -1;
  int last_state = -1;
};

// A segment's transfer matrix: M[i][j] is the log-density of its steps and of state j at the last,
// given state i at the step before it. It is known only up to a constant.
struct Transfer {
  // Whether to add up the paths from i to j, or to take the likeliest.
  enum class Kind : uint8_t { kSum, kViterbi };

  // Whether the chain forgets i within the segment, so that M[i][j] = entering[i] + leaving[j].
  bool forgets = false;
  // `entering` and then `leaving` if it does. Otherwise M, row by row.
  std::vector<double> logs;
  bool opens = false;
  bool closes = false;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_SEAM_H_
