#ifndef EMFOLD_WORKER_MODEL_MODEL_H_
#define EMFOLD_WORKER_MODEL_MODEL_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/family.h"
#include "worker/model/node.h"

namespace emfold {

// A column as one node reads it.
struct Input {
  std::string column;
  const Family* family;
  const Node* node;
  // Counted from 1.
  absl::flat_hash_map<std::string, int32_t> category_of_label;
};

// One node of the spec: a copy in some bank.
struct Unit {
  const v1::ModelSpec* spec;
  const Node* node;
  int copy;
  ParameterSet fixed;
  // Those with starting values, the fixed ones among them.
  ParameterSet given;

  template <typename T>
  T* Parameters(T* all) const {
    return node->place().parameters.In(all)[copy];
  }
  template <typename T>
  T* Statistics(T* all) const {
    return node->place().statistics.In(all)[copy];
  }
};

// Units that one M-step updates together: those under a key, or one alone.
struct UnitGroup {
  std::vector<int> units;
  ParameterSet tied;
};

// An expanded spec, compiled to banks of nodes over flat arrays. It holds no values but the spec's,
// so one Model serves every start and every thread.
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

  // Checks the starting values and the keys.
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
  const std::vector<UnitGroup>& groups() const { return groups_; }

  int64_t CountFreeParameters() const;

  // Names a parameter that has no starting value, if there is one.
  absl::Status CheckComplete() const;

  // Overwrites the parameters that have starting values.
  void ApplyStartingValues(std::span<double> parameters) const;

  std::vector<double> Prepare(std::span<const double> parameters) const;

  // The spec with these values.
  v1::ModelSpec Describe(std::span<const double> parameters) const;

 private:
  class Builder;

  explicit Model(v1::ModelSpec spec) : spec_(std::move(spec)) {}

  absl::Status ReadSettings();
  void GroupByKey();

  v1::ModelSpec spec_;
  Sizes sizes_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Input> inputs_;
  std::vector<Unit> units_;
  std::vector<UnitGroup> groups_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MODEL_H_
