#ifndef EMFOLD_WORKER_MODEL_BOUND_MODEL_H_
#define EMFOLD_WORKER_MODEL_BOUND_MODEL_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/data/shard.h"
#include "worker/model/model.h"
#include "worker/model/row_weights.h"

namespace emfold {

// A model's inputs, matched by name to the columns of a shard, which must outlive it.
class BoundModel {
 public:
  // Whether the dataset has every column that the model needs, in a form that it can read.
  static absl::Status Check(const Model& model, const Schema& schema);

  static absl::StatusOr<BoundModel> Bind(std::shared_ptr<const Model> model, Shard& shard,
                                         const std::string& weights_column);

  const Model& model() const { return *model_; }
  const Shard& shard() const { return *shard_; }
  const RowWeights& weights() const { return weights_; }
  const std::vector<BoundInput>& inputs() const { return inputs_; }

 private:
  std::shared_ptr<const Model> model_;
  const Shard* shard_ = nullptr;
  RowWeights weights_;
  std::vector<BoundInput> inputs_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_BOUND_MODEL_H_
