// Tabulated is the role of a node whose E-step only looks one label up in a table. A `record` takes
// all such fields through one kernel, which transposes the block once and not for each of them.
#ifndef EMFOLD_WORKER_MODEL_NODE_TABULATED_H_
#define EMFOLD_WORKER_MODEL_NODE_TABULATED_H_

#include "worker/kernels/tables.h"
#include "worker/model/node/frame.h"

namespace emfold {

class Tabulated {
 public:
  virtual ~Tabulated() = default;

  // Node::Score is kernels::AddLabels on this column.
  virtual kernels::LabelColumn<const double> LogProbabilities(const Frame& frame) const = 0;
  // Node::Accumulate is this call, which adds the totals, and then kernels::AccumulateLabels.
  virtual kernels::LabelColumn<double> StartCounting(const Frame& frame,
                                                     const double* totals) const = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_TABULATED_H_
