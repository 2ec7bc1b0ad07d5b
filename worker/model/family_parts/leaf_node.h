// The base classes of the families, which are the leaves of a model's tree and the only nodes that
// model cells. A new family derives from one of these, or from FeatureNode or LabelNode, which
// build on them. It adds any further roles itself, such as Continuous if it has a density.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_LEAF_NODE_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_LEAF_NODE_H_

#include <cstdint>

#include "worker/model/node/estimable.h"
#include "worker/model/node/generative.h"
#include "worker/model/node/node.h"

namespace emfold {

// The three roles that every family has.
class LeafNode : public Node, public Estimable, public Generative {
 public:
  // No record lies below a leaf.
  void ScoreToImpute(const Frame& frame, Tile scores, Imputer& /*imputer*/) const override {
    Score(frame, scores);
  }

 protected:
  // Calls visit(copy, cell, weight) for each missing cell or unseen label of a column, and each
  // copy in which its row has a positive weight.
  template <typename Visit>
  void ForEachMissing(const Frame& frame, int column, ConstTile weights, Visit visit) const {
    const BoundInput& input = frame.block.inputs[Input(column)];
    if (!input.may_be_missing && !input.has_unseen_labels) return;
    for (int i = 0; i < frame.block.real_rows; ++i) {
      const Range cells = frame.block.CellsOf(Input(column), i);
      for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
        if (!input.IsMissing(cell) && !input.IsUnseen(cell)) continue;
        for (int c = 0; c < weights.lines; ++c) {
          if (weights[c][i] > 0) visit(c, cell, weights[c][i]);
        }
      }
    }
  }
};

// A family of numbers. Unless it overrides Impute, a missing cell is filled with its column's mean,
// which is right if the columns are independent.
class NumericNode : public LeafNode {
 public:
  // One override also serves as Continuous::Mean.
  virtual double Mean(const double* parameters, int column) const = 0;

  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    for (int j = 0; Input(j) < place().end_input; ++j) {
      ForEachMissing(frame, j, weights, [&](int copy, int64_t cell, double weight) {
        imputer.AddNumber(Input(j), cell, weight, Mean(Parameters(frame, copy), j));
      });
    }
  }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_LEAF_NODE_H_
