// Where a node's values lie in the model's flat arrays, and where the node stands in the tree.
// Model::Build works this out from each node's Needs.
#ifndef EMFOLD_WORKER_MODEL_NODE_PLACEMENT_H_
#define EMFOLD_WORKER_MODEL_NODE_PLACEMENT_H_

#include <cstdint>
#include <utility>

#include "worker/kernels/tile.h"

namespace emfold {

// A node's part of one of the model's flat arrays: `size` values for each copy.
struct Slice {
  int64_t offset = 0;
  int64_t size = 0;
  int copies = 0;

  // Reserves the next part of an array, whose first `used` values are taken, and advances `used`.
  static Slice Reserve(int64_t size, int copies, int64_t& used, int64_t alignment = 1) {
    used = (used + alignment - 1) / alignment * alignment;
    return {.offset = std::exchange(used, used + (size * copies)), .size = size, .copies = copies};
  }

  // Views the slice with a line for each copy.
  template <typename T>
  BasicTile<T> In(T* array) const {
    return {.data = array + offset, .lines = copies, .stride = size};
  }

  // Views the slice with a line for each value, and the copies side by side.
  template <typename T>
  BasicTile<T> InterleavedIn(T* array) const {
    return {.data = array + offset, .lines = static_cast<int>(size), .stride = copies};
  }
};

struct Placement {
  // Its position in Model::nodes.
  int index = 0;
  int copies = 0;
  // How many mixtures and hmms lie above this node.
  int depth = 0;
  // How many sequences enclose the rows that its components share out.
  int level = 0;
  // For a node that describes sequences: how many of each one's first steps are only predictors.
  // It is the greatest `lags` at this level of the whole model, so that all its components describe
  // the same steps.
  int lags = 0;
  bool is_leaf = false;
  // Whether it, or a node below it, needs its Score to have run before its Accumulate.
  bool remembers = false;
  bool is_interleaved = false;
  // The inputs of this node and of those below it.
  int first_input = 0;
  int end_input = 0;
  Slice parameters;
  Slice coefficients;
  Slice statistics;
  Slice scratch;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_PLACEMENT_H_
