// Finds the Transfer of one segment of a long sequence.
//
// Row i of the matrix is the forward recursion started in state i, so the whole would cost K times
// the recursion. But most chains forget their start within tens of steps, which shows as rows that
// have become proportional. A few steps at the segment's start then give `entering`, a few at its
// end give `leaving`, and those between are never read. Only a chain that does not forget pays in
// full.
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_CROSSING_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_CROSSING_H_

#include "worker/model/hidden/chain.h"
#include "worker/model/hidden/trellis.h"
#include "worker/model/node/steps.h"

namespace emfold {

// `steps` are those of the one segment. `transition_lines` is as for a Trellis.
Transfer CrossSegment(const Steps& steps, Segment segment, const Chain& chain, int transition_lines,
                      Emit emit, Transfer::Kind kind);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_CROSSING_H_
