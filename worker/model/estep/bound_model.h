// Matches a model's inputs, by name, to the columns of one shard. It maps the shard's label codes
// to the model's categories, and finds the derived columns, such as log x, that the families read.
// Each rank binds a job's model when the job opens it, and its threads' Evaluators share the
// result.
#ifndef EMFOLD_WORKER_MODEL_ESTEP_BOUND_MODEL_H_
#define EMFOLD_WORKER_MODEL_ESTEP_BOUND_MODEL_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/data/shard.h"
#include "worker/model/compiled/model.h"
#include "worker/model/estep/row_weights.h"
#include "worker/model/node/block.h"

namespace emfold {

// The columns that a job names beside those of its model: the rows' weights, and their known
// components (--labels). Either may be empty.
struct JobColumns {
  std::string weights;
  std::string labels;
  // The columns that patterns and `auto` pass over (--exclude), by their names in the schema.
  std::vector<std::string> excluded;
  // The columns that a score copies into its results (--keep).
  std::vector<std::string> kept;
};

class BoundModel {
 public:
  // Refuses columns that the model cannot read. The shard must outlive the result.
  static absl::StatusOr<BoundModel> Bind(std::shared_ptr<const Model> model, Shard& shard,
                                         const JobColumns& columns);

  const Model& model() const { return *model_; }
  const Shard& shard() const { return *shard_; }
  const RowWeights& weights() const { return weights_; }
  const std::vector<BoundInput>& inputs() const { return inputs_; }
  // The known component of each row or step, or null if the job names no column of labels.
  const BoundInput* pins() const { return pins_ ? &*pins_ : nullptr; }

  // The same binding with other cells, such as those of a hidden column.
  BoundModel WithInputs(std::vector<BoundInput> inputs) const {
    BoundModel other = *this;
    other.inputs_ = std::move(inputs);
    return other;
  }

  // The nodes that need a Workspace, and what each may cache in it on each thread.
  const std::vector<const Node*>& nodes_with_workspaces() const { return nodes_with_workspaces_; }
  int64_t page_bytes() const { return page_bytes_; }
  // Lowers page_bytes, so that one thread's workspaces cache at most `bytes` between them.
  void LimitPages(int64_t bytes);

  static constexpr int64_t kMaxBlockSteps = 1024;

  // The first block of a range that is not empty. It has at most kBlockRows observations, and few
  // enough steps to stay in the cache, unless one sequence alone has more.
  Range FirstBlockOf(Range observations) const;
  std::vector<Range> BlocksOf(Range observations) const;

 private:
  absl::Status CheckListsAlign() const;

  std::shared_ptr<const Model> model_;
  const Shard* shard_ = nullptr;
  RowWeights weights_;
  std::vector<BoundInput> inputs_;
  std::optional<BoundInput> pins_;
  std::vector<const Node*> nodes_with_workspaces_;
  int64_t page_bytes_ = int64_t{8} << 20U;
};

// Whether the model has an optional(...), which estimates how often cells are missing. A row with
// no cells then still counts.
bool DescribesGaps(const Model& model);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ESTEP_BOUND_MODEL_H_
