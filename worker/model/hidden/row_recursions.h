// The forward recursions that take the rows of a transfer matrix through some steps of a segment.
// hidden/crossing.cc decides which steps.
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_ROW_RECURSIONS_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_ROW_RECURSIONS_H_

#include <memory>
#include <vector>

#include "worker/base/range.h"
#include "worker/model/hidden/chain.h"
#include "worker/model/hidden/trellis.h"

namespace emfold {

// M[i][j] = heights[i] + lines[i][j], in logs. Rows that are proportional may share one line, and
// their heights then no longer change.
struct TransferRows {
  std::vector<double> heights;
  std::vector<std::vector<double>> lines;
};

// What a recursion reads. All must outlive it.
struct SegmentSteps {
  const Steps& steps;
  const Chain& chain;
  Emit emit;
};

class RowRecursion {
 public:
  // `transition_lines` is as for a Trellis.
  static std::unique_ptr<RowRecursion> SumOfPaths(SegmentSteps segment,
                                                  const Arithmetic& arithmetic,
                                                  int transition_lines);
  static std::unique_ptr<RowRecursion> LikeliestPath(SegmentSteps segment);

  virtual ~RowRecursion() = default;

  // Leaves each line normalised. `opens` says that the first step is the sequence's first. Returns
  // false if an underflow could matter.
  virtual bool Advance(Range steps, bool opens, TransferRows& rows) = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_ROW_RECURSIONS_H_
