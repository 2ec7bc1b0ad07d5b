// Takes blocks of rows through a model, and owns the scratch memory for that. Each thread of a pass
// has one. The E-step of a block is
//
//   evaluator.Seek(block);
//   evaluator.Score(coefficients);     // log p(x_i), from the leaves up
//   sum += evaluator.LogLikelihood();  // the sum of w_i log p(x_i)
//   evaluator.Accumulate(statistics);  // the posterior weights, from the root down
#ifndef EMFOLD_WORKER_MODEL_ESTEP_EVALUATOR_H_
#define EMFOLD_WORKER_MODEL_ESTEP_EVALUATOR_H_

#include <memory>
#include <span>
#include <vector>

#include "worker/base/aligned_vector.h"
#include "worker/base/range.h"
#include "worker/model/estep/bound_model.h"
#include "worker/model/estep/read_ahead.h"
#include "worker/model/hidden/join.h"
#include "worker/model/node/decoder.h"
#include "worker/model/node/generative.h"
#include "worker/model/node/latent.h"

namespace emfold {

class Evaluator {
 public:
  explicit Evaluator(const BoundModel& bound);

  // Moves to a block, which must be one of BoundModel::BlocksOf.
  void Seek(Range observations);
  // After Seek, if the block may be a segment of a longer sequence. The seams must be those of the
  // coefficients that follow.
  void Join(const SeamTable& seams) { frame_.seam = seams.Of(segment(), root().components()); }
  // The block's first observation. A segment has a block to itself.
  Segment segment() const { return bound_.shard().SegmentOf(block().offset); }
  // Keeps each observation of the block with this probability, and gives the rest weight 0.
  void Thin(KeyedRandom random, double fraction);
  // Gives the block its weights in one replicate of the bootstrap. See ResampleWeights.
  void Resample(KeyedRandom random, bool are_copies);
  const BoundModel& bound() const { return bound_; }
  const Frame& frame() const { return frame_; }
  const Block& block() const { return frame_.block; }
  std::span<const double> weights() const { return std::span(weights_).first(block().real_rows); }

  double total_weight() const { return total_weight_; }
  // For a step of a Decoder's page: the weight of its sequence.
  double WeightOfStep(const Block& steps, int step) const {
    return weights_[steps.inputs[0].levels[0]->ItemOf(steps.offset + step) - block().offset];
  }

  // Returns each observation's log-density, with any unseen label as a missing cell.
  std::span<const double> Score(const double* coefficients);

  // These four must follow Score.
  double LogLikelihood() const;
  // These two add to `statistics`. Call Model::Deinterleave on the sum over all the blocks.
  void Accumulate(double* statistics);
  void AccumulateSplit(const Split& split, double* statistics);
  // One line for each component of the root, or a single line of ones.
  ConstTile Posteriors();

  // In place of Score: tells the imputer what each leaf expects of each missing cell and unseen
  // label. Observations of density zero are skipped. Returns the log-densities.
  std::span<const double> Impute(const double* parameters, const double* coefficients,
                                 Imputer& imputer);
  // In place of Score and Accumulate, for a start: the assigner shares the rows out.
  void AccumulateAssigned(const double* coefficients, Assigner& assigner, double* statistics);
  // In place of Score, if Model::HasStates. The decoder is valid until the evaluator is used again.
  std::unique_ptr<Decoder> Decode(const double* coefficients, Decoder::Options options);
  // In place of Score, if the block is a segment.
  Transfer Cross(const double* coefficients, Transfer::Kind kind);

 private:
  Tile ClearLogDensities();
  Frame FrameFor(double* statistics) const;
  const Node& root() const { return bound_.model().root(); }
  ConstTile WeightLine() const { return {.data = weights_.data(), .lines = 1}; }

  const BoundModel& bound_;
  AlignedVector<double> scratch_;
  std::vector<std::unique_ptr<Workspace>> workspaces_;
  AlignedVector<double> temporary_;
  AlignedVector<double> posteriors_;
  AlignedVector<double> weights_;
  AlignedVector<double> log_densities_;
  double total_weight_ = 0;
  bool is_thinned_ = false;
  bool exceeds_cache_;
  ReadAhead read_ahead_;
  Frame frame_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ESTEP_EVALUATOR_H_
