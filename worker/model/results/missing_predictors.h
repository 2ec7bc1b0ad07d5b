// Imputes the rows of a record that lack a predictor which another field describes, such as x in
// record(regression(y, x), gaussian(x)). An Imputation hands each record to it.
//
// A fit and a score drop the regression from such a row. But y carries information about x, and
// about the row's component, so imputing uses the marginal density
//
//   p(y) = the integral of p(y | x) p(x) over x.
//
// It visits the fields in the order in which they are sampled, and keeps a list of hypotheses.
// Under each, the missing cells are jointly normal. A normal family extends each hypothesis
// exactly. A mixture branches it by component, and any other family of one column by its slices
// (see slices.h).
//
// That is exact while only Gaussian lines depend on the missing cells. Any other node with
// predictors is scored at each hypothesis's values, for which a Gaussian predictor is sliced too.
#ifndef EMFOLD_WORKER_MODEL_RESULTS_MISSING_PREDICTORS_H_
#define EMFOLD_WORKER_MODEL_RESULTS_MISSING_PREDICTORS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "worker/model/estep/bound_model.h"
#include "worker/model/node/generative.h"
#include "worker/model/results/cell_window.h"
#include "worker/model/results/slices.h"

namespace emfold {

class MissingPredictors {
 public:
  explicit MissingPredictors(const BoundModel& bound);

  // These do the work of the Imputer calls of the same names. Every frame must have the same
  // parameters.
  void ScoreRecord(const Node& record, const Frame& frame, Tile scores, Imputer& imputer,
                   absl::FunctionRef<void()> score_fields);
  void ImputeRecord(const Node& record, const Frame& frame, ConstTile weights, Imputer& imputer,
                    absl::FunctionRef<void(ConstTile)> impute_fields);

 private:
  class Row;

  // A bank of records in which a field describes a predictor.
  struct LinkedRecord {
    std::vector<const Unit*> copies;
    // One input for each such column.
    std::vector<int> predictors;
    // Whether each node that has those as predictors is a Gaussian line.
    bool is_linear = true;
  };

  std::vector<int> DescribedPredictors(const Unit& record) const;
  bool IsLinearIn(const std::vector<int>& predictors) const;
  // The rows of the block that lack one of the record's described predictors.
  std::vector<int> RowsLackingPredictors(const Node& record, const Block& block) const;

  // These three cache their results for each unit.
  const std::vector<int>& OrderOf(const Unit& record);
  const std::vector<LinearEquation>& EquationsOf(const Unit& unit, const Frame& frame);
  // The slices are of the unit's cell, or else of the hidden scale of a t family.
  const std::vector<NormalSlice>& SlicesOf(const Unit& unit, const Frame& frame, int count,
                                           bool of_cell);

  const BoundModel& bound_;
  std::optional<CellWindow> window_;
  absl::flat_hash_map<const Node*, LinkedRecord> records_;
  absl::flat_hash_map<const v1::ModelSpec*, const Unit*> unit_of_;
  std::map<const Unit*, std::vector<int>> orders_;
  std::map<const Unit*, std::vector<LinearEquation>> equations_;
  std::map<std::tuple<const Unit*, int, bool>, std::vector<NormalSlice>> slices_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_MISSING_PREDICTORS_H_
