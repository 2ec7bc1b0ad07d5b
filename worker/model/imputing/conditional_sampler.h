// Draws all the missing cells of an observation from their joint distribution given its known
// cells, for `impute --draws`. RowScorer calls it once for each observation and copy.
//
// It walks down the model's tree. A mixture draws a component from its posterior, and an hmm a path
// of states. The leaves that they reach are then independent, and a LeafSampler fills each. A
// RowIntegral takes a record whose fields depend on a missing predictor, and LagParticles a
// sequence with missing lags.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_CONDITIONAL_SAMPLER_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_CONDITIONAL_SAMPLER_H_

#include <vector>

#include "absl/status/status.h"
#include "worker/data/schema.h"
#include "worker/model/imputing/leaf_sampler.h"
#include "worker/model/imputing/linked_records.h"

namespace emfold {

// Refuses data whose missing cells cannot be drawn under the model.
absl::Status CheckGapsCanBeDrawn(const Model& model, const Schema& schema);

class ConditionalSampler {
 public:
  // The imputer scores the records that lack a predictor. It must outlive the sampler.
  ConditionalSampler(const BoundModel& bound, Imputer& imputer);

  // Draws one observation of a frame that has the parameters and the coefficients, and works in its
  // scratch. A cell that the model cannot fill is left out.
  std::vector<FilledCell> Complete(const Frame& frame, int observation, KeyedRandom random);

 private:
  // Each of these takes a frame of one row.
  bool HasGaps(const Unit& unit, const Frame& row) const;
  void Fill(const Unit& unit, const Frame& row, Completion& completion);
  void FillMixture(const Unit& unit, const Frame& row, Completion& completion);
  void FillRecord(const Unit& unit, const Frame& row, Completion& completion);
  void FillSteps(const Unit& unit, const Frame& row, Completion& completion);

  // For each row of the frame: adds its log-density under each child of a mixture or an hmm.
  void ScoreChildren(const Unit& unit, const Frame& frame,
                     std::vector<std::vector<double>>& scores);
  // Whether the frame's cells are the data's, and not those of a CellWindow.
  bool IsOfData(const Frame& frame) const {
    return frame.block.inputs.data() == bound_.inputs().data();
  }

  const BoundModel& bound_;
  Imputer& imputer_;
  LinkedRecords links_;
  // Nothing that is drawn in this window uses it again.
  CellWindow window_;
  LeafSampler leaves_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_CONDITIONAL_SAMPLER_H_
