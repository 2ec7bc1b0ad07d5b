// The E-step of a factor analyser on one block of rows. A node makes one in each of its calls.
//
// Complete rows without predictors are the same for every copy, so they go through the kernels one
// panel of columns at a time, for all the copies. Otherwise each copy has cells of its own: the
// residuals from its predictors, with its own expectation in each missing cell.
//
// A row is dropped if it lacks a predictor or all its cells. It scores 0, and adds to no statistic.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_FACTOR_BLOCK_H_
#define EMFOLD_WORKER_MODEL_FACTORS_FACTOR_BLOCK_H_

#include <memory>
#include <vector>

#include "worker/kernels/projections.h"
#include "worker/kernels/tile.h"
#include "worker/model/factors/factor_layout.h"
#include "worker/model/node/frame.h"
#include "worker/model/node/placement.h"
#include "worker/model/predictors/design_block.h"

namespace emfold {

class FactorBlock {
 public:
  // For Node::Needs. A copy's scratch has each row's projections, and then its log-density.
  static int ScratchLines(const FactorLayout& layout) { return layout.factors() + 1; }
  static int TemporaryLines(const FactorLayout& layout) {
    return layout.columns() + DesignBlock::LinesNeeded(layout.design());
  }

  FactorBlock(const FactorLayout& layout, const Placement& place, const Frame& frame);

  // Fills the scratch of every copy. The calls below need it, from this object or an earlier one.
  void Project();

  const double* LogDensities(int copy) const { return ScratchOf(copy)[layout_.factors()]; }
  void Accumulate(ConstTile weights, const double* totals);
  // A missing cell's expected distance from its mean, given the rest of its row.
  double ExpectedGap(int copy, int column, int row) const;

 private:
  // The rows that lack the same columns.
  struct Pattern {
    std::vector<int> missing;
    std::vector<int> rows;
  };

  bool shares_cells() const { return design_ == nullptr; }
  FactorCoefficients<const double> CoefficientsOf(int copy) const {
    return layout_.CoefficientsIn(place_.coefficients.In(frame_.coefficients)[copy]);
  }
  Tile ScratchOf(int copy) const {
    return {.data = place_.scratch.In(frame_.scratch)[copy], .lines = ScratchLines(layout_)};
  }
  Tile ProjectionsOf(int copy) const { return ScratchOf(copy).Lines(0, layout_.factors()); }
  Tile cells() const { return frame_.temporary.Lines(0, layout_.columns()); }

  void FindPatterns();
  // Copies the columns from `first` into the lines.
  void Gather(int first, Tile lines) const;
  // Calls visit(copy, first column, panel) for each copy and each panel of the shared cells.
  template <typename Visit>
  void ForEachSharedPanel(Visit visit) const;
  // Fills cells() for one copy. A missing cell is at the centre, as are those of a dropped row.
  kernels::Panel GatherOwnCells(int copy);

  void ProjectPanel(int copy, int first, const kernels::Panel& panel) const;
  void FinishLogDensities(int copy) const;
  void AccumulateOwnCells(int copy, const double* weights);

  const FactorLayout& layout_;
  const Placement& place_;
  const Frame& frame_;
  std::vector<Pattern> patterns_;
  // It also records the dropped rows. Absent if all the copies share their cells.
  std::unique_ptr<DesignBlock> design_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_FACTOR_BLOCK_H_
