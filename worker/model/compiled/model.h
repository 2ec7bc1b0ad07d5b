// A model's structure, compiled from its spec. Rank 0 builds one when it plans a job, and the other
// ranks build theirs when the job opens it there.
//
// Each node of the spec becomes a Unit. Units of the same shape, such as the K components of a
// mixture, are the copies of one Node, which is called a bank. For example,
//
//   mixture(3, record(gaussian(x), poisson(n)))
//
// has 10 units but only 4 banks: one mixture, and three copies each of the other three.
//
// A Model holds no estimates, so one serves every start and every thread. The values live in flat
// arrays of doubles that its callers own:
//
//   parameters     what the user sees
//   coefficients   the form of the parameters that scores fastest, made by Prepare
//   statistics     the weighted sums of an E-step, which add across blocks, threads and ranks
#ifndef EMFOLD_WORKER_MODEL_COMPILED_MODEL_H_
#define EMFOLD_WORKER_MODEL_COMPILED_MODEL_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/base/aligned_vector.h"
#include "worker/model/node/covariance_form.h"
#include "worker/model/node/family.h"
#include "worker/model/node/node.h"
#include "worker/model/node/parameter.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/update_group.h"

namespace emfold {

class ThreadPool;

// A column as one node reads it.
struct Input {
  ColumnUse use;
  const Family* family;
  // The spec of the bank's first copy.
  const v1::ModelSpec* spec;
  // The name of the innermost family that reads the column as a sequence. Empty if none does.
  absl::string_view sequence;
  // Whether the node only conditions on the column, as a regression does on x.
  // It is true of every covariate, such as an exposure.
  bool is_predictor = false;
  // Set if `is_predictor` is.
  Covariate covariate;

  // What the model knows of a column that it reads as labels: a factor's levels, or else the
  // node's categories.
  const google::protobuf::RepeatedPtrField<std::string>& categories() const {
    return covariate.levels != nullptr ? *covariate.levels : spec->categories();
  }
};

// Where one parameter of one unit lies in the flat array of parameters.
struct ParameterBlock {
  ParameterInfo info;
  // A position in Model::units.
  int unit;
  bool is_fixed;
  int64_t offset;
  int64_t size;

  template <typename T>
  std::span<T> In(std::span<T> all) const {
    return all.subspan(offset, size);
  }
};

// One node of the spec, which is copy number `copy` of the bank `node`.
struct Unit {
  const v1::ModelSpec* spec;
  const Family* family;
  const Node* node;
  int copy;
  // How many sequences enclose its rows.
  int level;
  // Its parameters, in the family's order.
  std::span<const ParameterBlock> blocks;
  Prior prior;
  ParameterSet fixed;
  // The parameters that have starting values. The fixed ones are among them.
  ParameterSet given;
  // Whether it belongs to a FormGroup.
  bool shares_form = false;

  // Its first parameter with this role, or null.
  const ParameterBlock* Find(ParameterRole role) const {
    const auto found = std::ranges::find(
        blocks, role, [](const ParameterBlock& block) { return block.info.role; });
    return found == blocks.end() ? nullptr : &*found;
  }

  // The remaining methods take one of the model's flat arrays, and return the unit's part of it.
  template <typename T>
  T* Parameters(T* all) const {
    return node->place().parameters.In(all)[copy];
  }
  // The values of the parameter with this role, or null if there is none.
  template <typename T>
  T* Values(ParameterRole role, T* all) const {
    const ParameterBlock* block = Find(role);
    return block == nullptr ? nullptr : all + block->offset;
  }
  template <typename T>
  T* Statistics(T* all) const {
    return node->place().statistics.In(all)[copy];
  }
  // The total weight of the rows that reached the unit, and how it was shared among its components.
  double Weight(std::span<const double> statistics) const {
    return Statistics(statistics.data())[Node::kTotalWeight];
  }
  std::span<const double> ComponentWeights(std::span<const double> statistics) const {
    return {Statistics(statistics.data()) + Node::kComponentWeights,
            static_cast<size_t>(node->components())};
  }
};

// The units that one M-step updates together: all those that share a key, or else a single unit.
struct UnitGroup {
  std::vector<int> units;
  ParameterSet tied;
};

// Two or more covariances whose form makes a part of them equal. They are those of the components
// of one mixture or hmm, and of any other that a key joins to it. None is fixed.
struct FormGroup {
  // One covariance, in each of the units that tie it.
  using Blocks = std::vector<const ParameterBlock*>;

  CovarianceForm form;
  int columns;
  std::vector<Blocks> covariances;
};

class Model {
 public:
  // The lengths of the flat arrays, in doubles.
  struct Sizes {
    int64_t parameters = 0;
    int64_t coefficients = 0;
    int64_t statistics = 0;
    int64_t scratch = 0;
    int temporary_lines = 0;
  };

  // Compiles a spec that has been through Expand. Checks its size, starting values, priors and
  // keys.
  static absl::StatusOr<std::shared_ptr<const Model>> Build(v1::ModelSpec expanded);

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  const v1::ModelSpec& spec() const { return spec_; }
  const Sizes& sizes() const { return sizes_; }
  // Children come before their parents, so the root is last.
  const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }
  const Node& root() const { return *nodes_.back(); }
  const std::vector<Input>& inputs() const { return inputs_; }
  const std::vector<Unit>& units() const { return units_; }
  // The units in the order of the spec, which is the order that model.json stores.
  std::vector<const Unit*> UnitsParentsFirst() const;
  const std::vector<UnitGroup>& groups() const { return groups_; }
  const std::vector<FormGroup>& form_groups() const { return form_groups_; }
  // In the order of the units.
  const std::vector<ParameterBlock>& blocks() const { return blocks_; }

  // The first column of the outermost sequence whose order matters. Empty if there is none.
  const std::string& step_column() const { return step_column_; }

  // How many of the first steps of each outermost sequence serve only as predictors.
  int lags() const { return lags_of_level_.size() > 1 ? lags_of_level_[1] : 0; }

  // Whether any node has several components, states or topics.
  bool HasChoice() const;
  // Whether the root is an hmm, whose results are for steps.
  bool HasStates() const;
  bool HasRidge() const;
  // Whether a family, such as lda, gives only a lower bound on the log-likelihood.
  bool ScoresABound() const;
  // Whether a node reads columns that it does not describe. Its M-step is then Newton's, which may
  // overshoot.
  bool TakesNewtonSteps() const;

  // The count that the AIC and the BIC use. What is tied or shared by a form counts once, and
  // what is fixed not at all.
  int64_t CountFreeParameters() const;
  // How far the log of the priors lies under its peak. EM maximises the log-likelihood minus this.
  double Penalty(std::span<const double> parameters) const;
  // For each node of the spec, parents first: the weight on each of its components, summed over the
  // nodes that share its key.
  std::vector<std::vector<double>> Occupancies(std::span<const double> statistics) const;
  // The least share of the weight that a real component of the root has, or 1 if it has none.
  double SmallestShare(std::span<const double> statistics) const;

  // Returns an error that names a parameter with no starting value, if there is one.
  absl::Status CheckComplete() const;

  // Overwrites the parameters that have starting values.
  void ApplyStartingValues(std::span<double> parameters) const;

  // Returns the coefficients. With a pool, a large model is spread over its threads.
  AlignedVector<double> Prepare(std::span<const double> parameters,
                                ThreadPool* pool = nullptr) const;
  // During a pass, some banks keep their copies' statistics side by side. Call this afterwards, to
  // put each copy's together.
  void Deinterleave(std::span<double> statistics) const;

  // Returns the spec with these values written into it.
  v1::ModelSpec Describe(std::span<const double> parameters) const;

 private:
  class Builder;

  explicit Model(v1::ModelSpec spec) : spec_(std::move(spec)) {}

  void BuildNodes();
  void ListBlocks();
  absl::Status ReadSettings();
  void GroupByKey();
  absl::Status GroupByForm();
  void CountSharedPriorsOnce(const UnitGroup& group);

  v1::ModelSpec spec_;
  std::string step_column_;
  // The greatest lags= among the nodes of each level.
  std::vector<int> lags_of_level_;
  Sizes sizes_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Input> inputs_;
  std::vector<Unit> units_;
  std::vector<UnitGroup> groups_;
  std::vector<FormGroup> form_groups_;
  std::vector<ParameterBlock> blocks_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMPILED_MODEL_H_
