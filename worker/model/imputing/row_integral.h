// Integrates over the missing predictors of one row, under each copy of one bank of records.
// MissingPredictors makes one for each such row.
//
// It visits the fields in the order in which they are sampled, and keeps a list of hypotheses.
// Under each, the missing cells are jointly normal. A normal family extends each hypothesis
// exactly. A mixture branches it by component, and any other family of one column by its slices
// (see slices.h).
//
// That is exact while only Gaussian lines depend on the missing cells. Any other node with
// predictors is scored at each hypothesis's values, for which a Gaussian predictor is sliced too.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_ROW_INTEGRAL_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_ROW_INTEGRAL_H_

#include <map>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "worker/base/aligned_vector.h"
#include "worker/model/imputing/cell_window.h"
#include "worker/model/imputing/hypotheses.h"
#include "worker/model/imputing/linked_records.h"

namespace emfold {

class RowIntegral {
 public:
  RowIntegral(LinkedRecords& links, const Node& record, CellWindow& window, const Frame& frame,
              int row, Imputer& imputer);

  double LogDensity(int copy);
  // `weights` has the row's weight under each copy, in its first column.
  void Impute(ConstTile weights);
  // Draws a hypothesis, and fixes its unknowns at drawn values. Absent if the row is impossible.
  std::optional<Hypothesis> Sample(int copy, KeyedRandom& random);

  // The label of one of a hypothesis's unknowns, or else its mean.
  DrawnCell ValueOf(const Hypothesis& hypothesis, int unknown) const;
  // The unit's cells in this row, with the hypothesis's values for the missing predictors.
  const CellWindow& WindowFor(const Unit& unit, const Hypothesis& hypothesis);

 private:
  const EncodedColumn* SourceOf(int input) const;
  bool IsMissing(int input) const;
  Hypotheses HypothesesOf(int copy);
  // Multiplies the hypotheses by the unit's density. It may branch them, or add unknowns.
  Hypotheses Extend(const Unit& unit, Hypotheses hypotheses);
  bool ReadsMissingPredictor(const Unit& unit) const;
  const Unit& ChildOf(const Unit& unit, int k) const;
  Hypotheses ExtendByIndependent(const Unit& unit, Hypotheses hypotheses);
  Hypotheses ExtendAtMeans(const Unit& unit, Hypotheses hypotheses);
  void ScoreAfresh(const Node& node);
  Hypotheses ExtendByMixture(const Unit& unit, const Hypotheses& hypotheses);
  Hypotheses ExtendByGate(const Unit& unit, Hypotheses hypotheses);
  // A t distribution is a mixture of normal ones over a hidden scale.
  Hypotheses ExtendByT(const Unit& unit, const Hypotheses& hypotheses);
  Hypotheses ExtendByEquations(const Unit& unit, double variance_factor, Hypotheses hypotheses);
  // Writes an equation in the hypothesis's unknowns. Returns nothing if it needs a missing cell
  // that no node has described.
  std::optional<JointNormal::Combination> AsCombination(const LinearEquation& equation,
                                                        int first_input,
                                                        const Hypothesis& hypothesis) const;
  static Hypotheses ExtendBySlices(const Unit& unit, const std::vector<NormalSlice>& slices,
                                   const Hypotheses& hypotheses);
  void Report(const Hypothesis& hypothesis, double weight) const;

  LinkedRecords& links_;
  const LinkedRecord& record_;
  CellWindow& window_;
  Imputer& imputer_;
  // Its block is this row alone.
  Frame frame_;
  absl::flat_hash_set<const EncodedColumn*> missing_predictors_;
  int slices_;
  // The row's log-densities under the nodes that read no missing predictor.
  std::map<const Node*, AlignedVector<double>> scores_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_ROW_INTEGRAL_H_
