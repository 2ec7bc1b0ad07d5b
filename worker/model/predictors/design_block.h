// A DesignBlock is the design matrix X of one block of rows. A node makes one in Score, Accumulate
// or Impute, and centres it for each copy in turn. The numbers go through the vector kernels, and a
// factor costs one look-up for each row.
//
// A row is "dropped" if it is padding, or if a predictor is missing or has an unseen level. Its row
// of X is all zeros, so it adds nothing to any sum.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_DESIGN_BLOCK_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_DESIGN_BLOCK_H_

#include <array>
#include <cstdint>
#include <vector>

#include "worker/kernels/tile.h"
#include "worker/model/node/block.h"
#include "worker/model/predictors/design.h"

namespace emfold {

class DesignBlock {
 public:
  // `extra` lines follow the numbers, for the caller to fill.
  static int LinesNeeded(const Design& design, int extra = 0) {
    return 1 + design.number_count() + extra + kWorkingLines;
  }

  // `end_input` is that of the node's Placement. `lines` must stay untouched while it is in use.
  DesignBlock(const Design& design, const Block& block, int end_input, Tile lines, int extra = 0);

  int rows() const { return rows_; }
  const std::vector<int>& dropped() const { return dropped_; }
  bool IsDropped(int row) const { return dense_[0][row] == 0; }
  // Drops one more row. It must come before Centre.
  void Drop(int row);

  // Takes the numbers about the centre in what Design::Prepare wrote. The calls below need it.
  void Centre(const double* prepared);

  // Sets a line for each output to its linear predictor, which is 0 in a dropped row.
  void Predict(const double* prepared, Tile outputs) const;
  // The same, but adds to the lines.
  void AddOutputs(const double* prepared, Tile outputs) const;

  // sums[k][slot] += sum over i of values[k][i] X[i][slot]. The values must be finite.
  void AddSums(ConstTile values, Tile sums) const;

  // The constant, which is 0 in a dropped row; then the numbers; then the extra lines.
  Tile dense() const { return dense_; }
  // Lines that any user of the block may overwrite, and that CrossProducts does.
  Tile working() const { return dense_.Lines(dense_.lines, kWorkingLines); }
  // Each row's level of a factor. It is 0 for the reference, and in a dropped row.
  const int32_t* LevelsOf(int factor) const { return levels_[factor].data(); }

 private:
  static constexpr int kWorkingLines = 4;

  void ReadNumber(const BoundInput& input, const Block& block, int lag);
  void ReadFactor(const BoundInput& input, const Block& block, int lag);

  const Design& design_;
  int rows_;
  Tile dense_;
  std::vector<const double*> numbers_;
  // Lagged numbers at the start of a shard, which cannot be read in place.
  std::vector<std::vector<double>> copies_;
  std::vector<std::array<int32_t, kBlockRows>> levels_;
  std::vector<int> dropped_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_DESIGN_BLOCK_H_
