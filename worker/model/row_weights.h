// Frequency weights: a row of weight w counts as w copies.
#ifndef EMFOLD_WORKER_MODEL_ROW_WEIGHTS_H_
#define EMFOLD_WORKER_MODEL_ROW_WEIGHTS_H_

#include <string>

#include "absl/status/statusor.h"
#include "worker/data/shard.h"

namespace emfold {

class RowWeights {
 public:
  // What the schema alone can tell. With no column named, every row has weight 1.
  static absl::Status Check(const Schema& schema, const std::string& column);

  static absl::StatusOr<RowWeights> Bind(const Shard& shard, const std::string& column);

  // Names the first of these rows whose weight is negative.
  absl::Status CheckSigns(Range rows) const;

  // For a row counted from the dataset's first.
  double operator[](int64_t row) const {
    return values_ == nullptr ? 1 : values_[row - first_row_];
  }

 private:
  std::string column_;
  const double* values_ = nullptr;
  int64_t first_row_ = 0;
};

// Refuses a total weight of 0, and one that would overflow the sums.
absl::Status CheckTotalWeight(double total, const std::string& column);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ROW_WEIGHTS_H_
