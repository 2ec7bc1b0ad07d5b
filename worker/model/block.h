// The rows that a node sees in one call.
#ifndef EMFOLD_WORKER_MODEL_BLOCK_H_
#define EMFOLD_WORKER_MODEL_BLOCK_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/kernels/centred.h"

namespace emfold {

// Where a node finds one of its columns in a shard.
struct BoundInput {
  const double* numbers = nullptr;
  std::vector<const double*> derived;
  const uint32_t* codes = nullptr;
  // From the dataset's codes to the model's categories, counted from 1. Missing and unseen labels
  // both give 0.
  std::vector<int32_t> category_of_code;
  bool may_be_missing = false;
  bool has_unseen_labels = false;
};

// Up to kBlockRows consecutive rows.
struct Block {
  std::span<const BoundInput> inputs;
  // The position of the first row in the dataset, and in the shard.
  int64_t first_row = 0;
  int64_t offset = 0;
  // `rows` is `real_rows` padded to a multiple of kRowGroup with rows of weight zero.
  int real_rows = 0;
  int rows = 0;

  kernels::Cells Numbers(int input) const {
    return {.values = inputs[input].numbers + offset,
            .rows = rows,
            .may_be_missing = inputs[input].may_be_missing};
  }
  const double* Derived(int input, int function = 0) const {
    return inputs[input].derived[function] + offset;
  }
  const uint32_t* Codes(int input) const { return inputs[input].codes + offset; }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_BLOCK_H_
