// Imputes the rows of a record that lack a predictor which another field describes, such as x in
// record(regression(y, x), gaussian(x)). An Imputation hands each record to it.
//
// A fit and a score drop the regression from such a row. But y carries information about x, and
// about the row's component, so imputing uses the marginal density
//
//   p(y) = the integral of p(y | x) p(x) over x,
//
// which a RowIntegral works out.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_MISSING_PREDICTORS_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_MISSING_PREDICTORS_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/model/imputing/cell_window.h"
#include "worker/model/imputing/linked_records.h"
#include "worker/model/node/generative.h"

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
  std::vector<int> RowsLackingPredictors(const Node& record, const Block& block) const;

  // Both are set only if some predictor may be missing.
  std::unique_ptr<LinkedRecords> links_;
  std::unique_ptr<CellWindow> window_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_MISSING_PREDICTORS_H_
