// The predictors of the steps that a forecast looks ahead to, read from CSV with commas. Rows
// belong to sequences by the column that groups the data. Without that column, the same rows serve
// every sequence.
#ifndef EMFOLD_WORKER_MODEL_FORECAST_FUTURE_ROWS_H_
#define EMFOLD_WORKER_MODEL_FORECAST_FUTURE_ROWS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "worker/data/cell_text.h"
#include "worker/data/schema.h"
#include "worker/model/language/spellings.h"
#include "worker/model/node/draw.h"
#include "worker/model/node/predictors.h"

namespace emfold {

class FutureRows {
 public:
  // Empty text has no columns.
  static absl::StatusOr<FutureRows> Parse(absl::string_view csv, const Schema& schema);

  bool Has(absl::string_view column) const { return index_of_.contains(LooseName(column)); }
  // Reads a covariate's cell in every row. Refuses one that the model cannot use.
  absl::StatusOr<std::vector<DrawnCell>> CellsOf(const Covariate& covariate,
                                                 const v1::ReadOptions& options) const;

  // Checks that there are enough rows for each sequence, and no more sequences than the data has.
  absl::Status CheckCounts(int steps, int64_t sequences) const;
  // The positions of a sequence's rows, in order.
  absl::StatusOr<std::span<const int>> RowsOf(const std::string& id) const;

 private:
  void AddSpellingsOfIds(const Labels& of_data);

  // By LooseName.
  absl::flat_hash_map<std::string, int> index_of_;
  std::vector<Labels> columns_;
  bool is_grouped_ = false;
  // In order of first appearance. If the rows are not grouped, the only id is empty.
  Labels ids_;
  absl::flat_hash_map<std::string, std::vector<int>> rows_of_id_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FORECAST_FUTURE_ROWS_H_
