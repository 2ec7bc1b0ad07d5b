// A Block is the view of the data that a node gets in one call: up to kBlockRows rows of a shard.
// BoundModel binds the columns, and an Evaluator passes each block to the root node.
//
// An "input" is one use of a column by a node. The "level" of a row is the number of sequences that
// enclose it: observations are at level 0, their steps at level 1, and so on.
#ifndef EMFOLD_WORKER_MODEL_NODE_BLOCK_H_
#define EMFOLD_WORKER_MODEL_NODE_BLOCK_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "worker/data/shard.h"
#include "worker/kernels/centred.h"
#include "worker/kernels/tile.h"

namespace emfold {

// Where a node finds one of its columns in a shard.
struct BoundInput : ColumnView {
  // One array for each function in Family::derived.
  std::vector<const double*> derived;
  // For a family that counts the labels of a list.
  const Bags* bags = nullptr;
  // Maps the dataset's label codes to the model's categories, counted from 1. A missing label, and
  // one that the model does not know, both map to 0.
  std::vector<int32_t> category_of_code;
  bool may_be_missing = false;
  bool has_unseen_labels = false;
  // Whether several codes map to one category.
  bool has_shared_categories = false;
  bool is_predictor = false;

  int32_t CategoryOf(int64_t cell) const { return category_of_code[codes[cell]]; }
  // Whether the cell holds a label that the model does not know.
  bool IsUnseen(int64_t cell) const {
    return has_unseen_labels && !IsMissing(cell) && CategoryOf(cell) == 0;
  }
};

// Up to kBlockRows consecutive items of one level, which nodes call rows: observations, or the
// steps of some sequences laid end to end.
struct Block {
  std::span<const BoundInput> inputs;
  // Row i's random draws are keyed by key + i, which is the same on any cluster.
  uint64_t key = 0;
  // The position of the first row in the shard.
  int64_t offset = 0;
  int level = 0;
  // `rows` is `real_rows` padded to a multiple of kRowGroup with rows of weight zero.
  int real_rows = 0;
  int rows = 0;

  // Whether reading a column also prefetches its next block. A model can read more columns at once
  // than the hardware prefetcher can follow.
  bool reads_ahead = false;

  // Returns the block's part of a column.
  template <typename T>
  const T* Stream(const T* column) const {
    if (reads_ahead) Prefetch(column + offset + real_rows, kBlockRows);
    return column + offset;
  }

  kernels::Cells Numbers(int input) const {
    return {.values = Stream(inputs[input].numbers),
            .rows = rows,
            .may_be_missing = inputs[input].may_be_missing};
  }
  const double* Derived(int input, int function = 0) const {
    return Stream(inputs[input].derived[function]);
  }
  const uint32_t* Codes(int input) const { return Stream(inputs[input].codes); }

  double NumberAt(int input, int row) const { return inputs[input].numbers[offset + row]; }
  double DerivedAt(int input, int row, int function = 0) const {
    return inputs[input].derived[function][offset + row];
  }

  // Whether each row holds a sequence of the input's cells, rather than one cell.
  bool IsNested(int input) const { return std::ssize(inputs[input].levels) > level; }
  // The positions in the shard of all a row's cells.
  Range CellsOf(int input, int row) const { return inputs[input].CellsOf(offset + row, level); }
  // A sequence is missing only if it was never given. An empty one is not.
  bool IsMissing(int input, int row) const {
    return IsNested(input) ? std::isnan(inputs[input].levels[level]->lengths.numbers[offset + row])
                           : inputs[input].IsMissing(offset + row);
  }
};

// The component with the greatest posterior for a row. The first one wins a tie.
inline int LikeliestOf(ConstTile posteriors, int64_t row) {
  int likeliest = 0;
  // Reading the greatest from the tile again would make each step wait for the one before.
  double greatest = posteriors[0][row];
  for (int k = 1; k < posteriors.lines; ++k) {
    const double posterior = posteriors[k][row];
    likeliest = posterior > greatest ? k : likeliest;
    greatest = std::max(greatest, posterior);
  }
  return likeliest;
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_BLOCK_H_
