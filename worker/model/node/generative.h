// Generative is the role of producing cells: new ones for `emfold sample`, and the missing ones of
// a given row for `emfold impute`. Every node has it. The Sampler calls Sample on the root, and an
// Evaluator calls ScoreToImpute and then Impute.
//
// A missing cell's expected value is the sum, over the leaves that describe it, of
//
//   p(the row came from the leaf | the row) E[cell | the leaf, the rest of the row].
//
// Combinators pass the first factor down as weights, and leaves report the second to an Imputer.
#ifndef EMFOLD_WORKER_MODEL_NODE_GENERATIVE_H_
#define EMFOLD_WORKER_MODEL_NODE_GENERATIVE_H_

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "worker/kernels/tile.h"
#include "worker/model/node/draw.h"
#include "worker/model/node/frame.h"
#include "worker/model/node/node.h"

namespace emfold {

// Collects each leaf's prediction for each missing cell and each unseen label, with the leaf's
// posterior weight. `cell` is a position in the shard.
class Imputer {
 public:
  virtual ~Imputer() = default;

  virtual void AddNumber(int input, int64_t cell, double weight, double mean) = 0;
  // The angle is in radians.
  virtual void AddAngle(int input, int64_t cell, double weight, double angle) = 0;
  // The probabilities must be the frame's parameters, or come from Keep.
  virtual void AddLabels(int input, int64_t cell, double weight,
                         std::span<const double> probabilities) = 0;
  // Returns the same values, in memory that lasts as long as AddLabels needs them.
  virtual std::span<const double> Keep(std::span<const double> values) = 0;

  // A mixture or an hmm calls this with the weights that it hands to its components. With C copies,
  // line k C + c is for component k of copy c. An hmm's frame is a page of steps.
  virtual void AddShares(const Node& /*node*/, const Frame& /*frame*/, ConstTile /*shares*/) {}

  // Whether a top-level hmm is to impute each step from the steps up to it, and not from the whole
  // sequence.
  virtual bool filters() const = 0;

  // A record hands its ScoreToImpute and its Impute to these, with a function that makes the same
  // call on each of its fields. By default the fields are independent. An imputer overrides them to
  // integrate over a missing predictor that another field describes.
  virtual void ScoreRecord(const Node& /*record*/, const Frame& /*frame*/, Tile /*scores*/,
                           absl::FunctionRef<void()> score_fields) {
    score_fields();
  }
  virtual void ImputeRecord(const Node& /*record*/, const Frame& /*frame*/, ConstTile weights,
                            absl::FunctionRef<void(ConstTile)> impute_fields) {
    impute_fields(weights);
  }
};

class Generative {
 public:
  virtual ~Generative() = default;

  // Draws one row from a copy.
  virtual void Sample(int copy, Draw& draw) const = 0;

  // Like Node::Score, except that Imputer::ScoreRecord gives the log-density of each record.
  virtual void ScoreToImpute(const Frame& frame, Tile scores, Imputer& imputer) const = 0;

  // Reports every missing cell to the imputer. weights[c][i] is the posterior probability that row
  // i came from copy c. ScoreToImpute must have run on the same frame. A leaf reports nothing for
  // a row that lacks one of its covariates.
  virtual void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_GENERATIVE_H_
