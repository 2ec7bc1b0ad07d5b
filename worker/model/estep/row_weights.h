// The weight of each observation in a shard. An observation of weight w counts as w copies of
// itself. A BoundModel holds one, and the Evaluator reads it for each block. Observations are
// numbered as in the whole dataset.
#ifndef EMFOLD_WORKER_MODEL_ESTEP_ROW_WEIGHTS_H_
#define EMFOLD_WORKER_MODEL_ESTEP_ROW_WEIGHTS_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/data/shard.h"

namespace emfold {

// What a model's predictors keep from being counted.
struct Exclusions {
  // The predictors of the mixtures of observations. An observation that lacks one is left out, as
  // is one with a label that a factor's levels, once it has any, do not list.
  std::vector<v1::Predictor> required;
  // How many of each sequence's first steps serve only as predictors.
  int lags = 0;
};

class RowWeights {
 public:
  // Checks the column as far as the schema can tell. With no column named, every weight is 1.
  static absl::Status Check(const Schema& schema, const std::string& column);
  // The steps of `step_column`, if it is not empty, count as rows. A row with every cell missing
  // has weight 0, unless the model `describes_gaps`. The shard must outlive it.
  static absl::StatusOr<RowWeights> Bind(Shard& shard, const std::string& column,
                                         const std::string& step_column, bool describes_gaps);

  void Exclude(Shard& shard, const Exclusions& exclusions);

  // Names the first of these observations whose weight is negative or missing.
  absl::Status CheckSigns(Range observations) const;

  double operator[](int64_t observation) const {
    return LacksPredictor(observation) ? 0 : OwnWeight(observation);
  }
  bool are_ones() const {
    return values_ == nullptr && is_left_out_ == nullptr && lacks_predictor_.empty();
  }
  bool LacksPredictor(int64_t observation) const {
    return !lacks_predictor_.empty() && lacks_predictor_[observation - first_];
  }
  // The total weight that those which lack a predictor would have had.
  double WeightLeftOut(Range observations) const;
  void CopyTo(Range observations, double* weights) const;
  // How many rows or steps an observation has, apart from its lags. It is 1 unless the observation
  // is a sequence.
  int64_t RowsOf(int64_t observation) const {
    return rows_ == nullptr ? 1
                            : std::max<int64_t>((*rows_)[observation - first_].size() - lags_, 0);
  }

 private:
  double OwnWeight(int64_t observation) const {
    if (is_left_out_ != nullptr && is_left_out_[observation - first_] != 0) return 0;
    return values_ == nullptr ? 1 : values_[observation - first_];
  }

  std::string column_;
  const Shard* shard_ = nullptr;
  const double* values_ = nullptr;
  const uint8_t* is_left_out_ = nullptr;
  const Nesting* rows_ = nullptr;
  int64_t first_ = 0;
  // Empty if no observation of the whole dataset can lack one, so that all ranks sum alike.
  std::vector<bool> lacks_predictor_;
  int lags_ = 0;
};

// Refuses a total weight of 0, and one so small or so large that the sums would lose their meaning.
absl::Status CheckTotalWeight(double total, const std::string& column);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ESTEP_ROW_WEIGHTS_H_
