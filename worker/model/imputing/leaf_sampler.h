// Draws the missing cells of one leaf given its known ones, for ConditionalSampler.
//
// A leaf with no known cell is simply sampled. A normal family with some is sampled whole, as z,
// and then corrected (Hoffman and Ribak, "Constrained realizations of Gaussian fields", 1991):
//
//   x_missing = E[x_missing | x_known] + c (z_missing - E[z_missing | z_known]),
//
// with c = 1. For a t family with v degrees of freedom and d known cells, the conditional scale
// grows with their distance from the centre, and c = (p(z_known) / p(x_known))^(1 / (v + d)).
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_LEAF_SAMPLER_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_LEAF_SAMPLER_H_

#include <cstdint>
#include <map>
#include <vector>

#include "worker/model/imputing/cell_window.h"

namespace emfold {

struct FilledCell {
  // The input that describes it, and its position in the frame's inputs.
  int input;
  int64_t cell;
  DrawnCell value;
};

// The state of drawing one observation's missing cells.
struct Completion {
  KeyedRandom random;
  std::vector<FilledCell> cells;

  // For the cells from `first` on, which were drawn in a CellWindow: gives them their real
  // position.
  void MoveTo(size_t first, int64_t cell) {
    for (size_t n = first; n < cells.size(); ++n) cells[n].cell = cell;
  }
};

// Whether the family's missing cells can be drawn when some of its others are known.
bool CanDrawPart(const Family& family);

class LeafSampler {
 public:
  explicit LeafSampler(const BoundModel& bound);

  // `row` is a frame of one row. A zero_inflated counts as a leaf, since it has only one cell.
  void Fill(const Unit& unit, const Frame& row, Completion& completion);

 private:
  // By input.
  using Cells = std::map<int, DrawnCell>;
  struct Conditional {
    std::map<int, double> means;
    double log_density_of_known;
  };

  // Returns the cells that the unit drew, given the predictors among `cells`.
  Cells Simulate(const Unit& unit, const Frame& row, const Cells& cells, KeyedRandom& random);
  void ConditionNormal(const Unit& unit, const Frame& row, const Cells& cells, Cells& drawn);
  Conditional ConditionOn(const Unit& unit, const Frame& row, const Cells& cells);
  void FillChain(const Unit& unit, const Frame& row, Completion& completion) const;
  void FillTokens(const Unit& unit, const Frame& row, Completion& completion) const;
  DrawnCell LabelOf(int input, int category) const;

  const Model& model_;
  CellWindow window_;
  // Each input has a column of its own, which holds one cell.
  std::vector<Draw::Target> targets_;
  std::vector<DrawnValue> columns_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_LEAF_SAMPLER_H_
