// Latent is the role of a node that has children or topics, and so passes the weight of each row or
// step on to them. An Evaluator calls it when the search starts a run of EM, or splits a component.
//
// In Node::Accumulate each component's share of a row is its posterior probability. The search
// needs two other rules. A start has no parameters yet, so an Assigner chooses the shares. A split
// has two nearly equal components that soft posteriors would be slow to separate, so it assigns
// each row wholly to one of them. A node with no components, such as a record, only forwards these
// calls.
#ifndef EMFOLD_WORKER_MODEL_NODE_LATENT_H_
#define EMFOLD_WORKER_MODEL_NODE_LATENT_H_

#include "worker/kernels/tile.h"
#include "worker/model/node/frame.h"
#include "worker/model/node/node.h"

namespace emfold {

// Replaces the E-step at the start of a fit, when there are no parameters yet. starts/assigners.h
// has the implementations.
class Assigner {
 public:
  virtual ~Assigner() = default;
  // Sets shares[k][i], the share of row i that goes to component k of one copy of `node`. `weights`
  // has each row's weight in that copy. Returns whether the components should go on to accumulate
  // these rows. `shares` has no line for a noise component, which takes a row that gets no share.
  virtual bool Assign(const Node& node, int copy, const Frame& frame, const double* weights,
                      Tile shares) = 0;
  // Whether a row whose component is known goes to that one, whatever its shares.
  virtual bool keeps_pins() const { return true; }
};

// Two nearly equal components of one copy of a node, which are to be separated.
struct Split {
  // The node's Placement::index, or -1 for no split.
  int node = -1;
  int copy = 0;
  int first = 0;
  int second = 0;
};

// The first three arguments of each call are those of Node::Accumulate.
class Latent {
 public:
  virtual ~Latent() = default;

  // Accumulates with the shares that the assigner chooses. Score need not have run.
  virtual void AccumulateAssigned(const Frame& frame, ConstTile weights, const double* totals,
                                  Assigner& assigner) const = 0;

  // Accumulates with the posteriors, except that the likelier of the split's two components takes
  // both of their shares of a row. Score must have run on the same frame.
  virtual void AccumulateSplit(const Frame& frame, ConstTile weights, const double* totals,
                               const Split& split) const = 0;
};

// These two make the same calls on any node. A node that is not Latent accumulates as usual.
inline void AccumulateAssignedIn(const Node& node, const Frame& frame, ConstTile weights,
                                 const double* totals, Assigner& assigner) {
  if (node.latent() == nullptr) {
    node.Accumulate(frame, weights, totals);
  } else {
    node.latent()->AccumulateAssigned(frame, weights, totals, assigner);
  }
}

inline void AccumulateSplitIn(const Node& node, const Frame& frame, ConstTile weights,
                              const double* totals, const Split& split) {
  if (node.latent() == nullptr) {
    node.Accumulate(frame, weights, totals);
  } else {
    node.latent()->AccumulateSplit(frame, weights, totals, split);
  }
}

// The component of `node` that a row is known to belong to, or -1.
inline int PinOf(const Node& node, const Frame& frame, int row) {
  if (frame.pins == nullptr || node.place().depth > 0) return -1;
  return frame.pins->CategoryOf(frame.block.offset + row) - 1;
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_LATENT_H_
