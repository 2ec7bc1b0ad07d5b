// A Frame is what every node is given while one block of rows passes through a model: the rows, and
// the arrays to read and write. An Evaluator fills it in. The arrays belong to the whole model, and
// a node finds its own part through its Placement.
#ifndef EMFOLD_WORKER_MODEL_NODE_FRAME_H_
#define EMFOLD_WORKER_MODEL_NODE_FRAME_H_

#include <memory>
#include <span>

#include "worker/kernels/tile.h"
#include "worker/model/node/block.h"
#include "worker/model/node/seam.h"
#include "worker/model/node/workspace.h"

namespace emfold {

struct Frame {
  Block block;
  // Only imputing reads the parameters, and only accumulating writes the statistics. Each is null
  // at other times.
  const double* parameters = nullptr;
  const double* coefficients = nullptr;
  double* statistics = nullptr;
  // Each node's part of these two keeps its values from Score until the node is given its weights.
  double* scratch = nullptr;
  std::span<std::unique_ptr<Workspace>> workspaces;
  // Working memory that any node may overwrite.
  Tile temporary;
  // For semi-supervised fits: the column that "pins" some rows to a known component of the root.
  // Null if there is none.
  const BoundInput* pins = nullptr;
  // For a root that is an hmm, if the block is one segment of a longer sequence.
  Seam seam;

  // The same frame for other rows, such as a page of steps.
  Frame With(const Block& other) const {
    Frame frame = *this;
    frame.block = other;
    return frame;
  }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_FRAME_H_
