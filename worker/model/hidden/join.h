// Joins the segments of long sequences: runs the forward and backward recursions with whole
// segments for steps, and so gives each segment its Seam. It is sequential, but takes a few
// operations for each segment. Rank 0 does it between two rounds.
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_JOIN_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_JOIN_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/data/chunking.h"
#include "worker/model/node/seam.h"

namespace emfold {

// The seams of all a dataset's segments under one set of parameters, as a view of flat arrays.
struct SeamTable {
  // From JoinSums. If it is empty, each segment stands alone as if it were a whole sequence.
  std::span<const double> logs;
  // From JoinPaths. It may be empty if no Viterbi path is wanted.
  std::span<const int32_t> last_states;

  Seam Of(Segment segment, int states) const;
};

// Both take a Transfer for each segment, in order. JoinSums gives each segment's Seam::before and
// then its Seam::after, and JoinPaths gives its Seam::last_state.
std::vector<double> JoinSums(std::span<const Transfer> transfers, int states);
std::vector<int32_t> JoinPaths(std::span<const Transfer> transfers, int states);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_JOIN_H_
