// Finds the records in which one field describes another's predictor, and caches what a RowIntegral
// needs of their fields. MissingPredictors has one.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_LINKED_RECORDS_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_LINKED_RECORDS_H_

#include <map>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "worker/model/estep/bound_model.h"
#include "worker/model/imputing/slices.h"
#include "worker/model/imputing/step_states.h"

namespace emfold {

// Whether a unit is a normal regression on plain numbers of its own row, which equations describe.
bool IsGaussianLine(const Unit& unit);

// A bank of records in which a field describes a predictor.
struct LinkedRecord {
  std::vector<const Unit*> copies;
  // One input for each such column.
  std::vector<int> predictors;
  // Whether each node that has those as predictors is a Gaussian line.
  bool is_linear = true;
};

class LinkedRecords {
 public:
  explicit LinkedRecords(const BoundModel& bound);

  const BoundModel& bound() const { return bound_; }
  const UnitTree& tree() const { return tree_; }
  const LinkedRecord& At(const Node& record) const { return records_.at(&record); }
  // The rows of the block that lack one of the record's described predictors.
  std::vector<int> RowsLackingPredictors(const Node& record, const Block& block) const;

  // These three cache their results for each unit, so every frame must have the same parameters.
  const std::vector<int>& OrderOf(const Unit& record);
  const std::vector<LinearEquation>& EquationsOf(const Unit& unit, const Frame& frame);
  // The slices are of the unit's cell, or else of the hidden scale of a t family.
  const std::vector<NormalSlice>& SlicesOf(const Unit& unit, const Frame& frame, int count,
                                           bool of_cell);

 private:
  std::vector<int> DescribedPredictors(const Unit& record) const;
  bool IsLinearIn(const std::vector<int>& predictors) const;

  const BoundModel& bound_;
  UnitTree tree_;
  absl::flat_hash_map<const Node*, LinkedRecord> records_;
  std::map<const Unit*, std::vector<int>> orders_;
  std::map<const Unit*, std::vector<LinearEquation>> equations_;
  std::map<std::tuple<const Unit*, int, bool>, std::vector<NormalSlice>> slices_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_LINKED_RECORDS_H_
