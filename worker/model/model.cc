#include "worker/model/model.h"

#include <algorithm>
#include <utility>

#include "proto/support/status.h"
#include "worker/model/language/keys.h"
#include "worker/model/language/summary.h"
#include "worker/model/language/walk.h"
#include "worker/model/registry.h"

namespace emfold {
namespace {

std::vector<ParameterInfo> ParametersOf(const v1::ModelSpec& spec) {
  return FamilyOf(spec).parameters(spec);
}

absl::Status CheckSuitsFamily(const v1::ModelSpec& spec) {
  const Family& family = FamilyOf(spec);
  absl::Status status = family.check == nullptr ? absl::OkStatus() : family.check(spec);
  if (!family.has_children() && spec.columns_size() < family.least_columns) {
    status = BadInput("it needs at least ", family.least_columns, " columns");
  }
  return status.ok() ? status : InContext(Summarise(spec), status);
}

}  // namespace

// Makes one bank, and through its family the banks below it.
class Model::Builder final : public Blueprint {
 public:
  Builder(Model& model, std::vector<const v1::ModelSpec*> copies, int depth)
      : model_(model), copies_(std::move(copies)), depth_(depth) {}

  const v1::ModelSpec& spec() const override { return *copies_[0]; }

  const Node* Children(int first, int count) override {
    std::vector<const v1::ModelSpec*> children;
    for (int k = first; k < first + count; ++k) {
      for (const v1::ModelSpec* copy : copies_) children.push_back(&copy->children(k));
    }
    const bool chooses = FamilyOf(spec()).kind == Family::Kind::kChoice;
    return Builder(model_, std::move(children), depth_ + (chooses ? 1 : 0)).Build();
  }

  const Node* Build() {
    const auto first_input = static_cast<int>(model_.inputs_.size());
    std::unique_ptr<Node> node = FamilyOf(spec()).make(*this);
    AddInputs(*node);
    Place(*node, first_input);
    for (int copy = 0; const v1::ModelSpec* spec : copies_) {
      model_.units_.push_back({.spec = spec, .node = node.get(), .copy = copy++});
    }
    return model_.nodes_.emplace_back(std::move(node)).get();
  }

 private:
  void AddInputs(const Node& node) {
    for (const v1::ColumnSelector& column : spec().columns()) {
      Input input = {.column = column.name(), .family = &FamilyOf(spec()), .node = &node};
      for (int32_t category = 0; const std::string& label : spec().categories()) {
        input.category_of_label[label] = ++category;
      }
      model_.inputs_.push_back(std::move(input));
    }
  }

  void Place(Node& node, int first_input) {
    const Node::Needs needs = node.needs();
    const auto copies = static_cast<int>(copies_.size());
    int64_t parameters = 0;
    for (const ParameterInfo& info : ParametersOf(spec())) parameters += info.size();
    Sizes& used = model_.sizes_;
    used.temporary_lines = std::max(used.temporary_lines, needs.temporary_lines);
    node.PlaceAt(
        {.index = static_cast<int>(model_.nodes_.size()),
         .copies = copies,
         .depth = depth_,
         .first_input = first_input,
         .end_input = static_cast<int>(model_.inputs_.size()),
         .parameters = Slice::Reserve(parameters, copies, used.parameters),
         .coefficients = Slice::Reserve(needs.coefficients, copies, used.coefficients),
         .statistics = Slice::Reserve(needs.statistics, copies, used.statistics),
         .scratch = Slice::Reserve(needs.scratch_lines * kLineStride, copies, used.scratch)});
  }

  Model& model_;
  std::vector<const v1::ModelSpec*> copies_;
  int depth_;
};

absl::StatusOr<std::shared_ptr<const Model>> Model::Build(v1::ModelSpec expanded) {
  EMFOLD_RETURN_IF_ERROR(ReconcileKeys(expanded));
  std::shared_ptr<Model> model(new Model(std::move(expanded)));
  Builder(*model, {&model->spec_}, 0).Build();
  EMFOLD_RETURN_IF_ERROR(model->ReadSettings());
  model->GroupByKey();
  return model;
}

absl::Status Model::ReadSettings() {
  for (Unit& unit : units_) {
    const v1::ModelSpec& spec = *unit.spec;
    EMFOLD_RETURN_IF_ERROR(CheckSuitsFamily(spec));
    for (int index = 0; const ParameterInfo& info : ParametersOf(spec)) {
      absl::Status status;
      if (const v1::Parameter* given = FindParameter(spec, info.name)) {
        status = CheckParameter(info, *given);
        unit.given.Add(index);
        if (IsFixed(spec, info.name)) unit.fixed.Add(index);
      } else if (IsFixed(spec, info.name)) {
        status = BadInput(info.name, " is fixed, so it needs a value; add ", info.name, "=...");
      }
      if (!status.ok()) return InContext(Summarise(spec), status);
      ++index;
    }
  }
  return absl::OkStatus();
}

void Model::GroupByKey() {
  absl::flat_hash_map<std::string, size_t> group_of_key;
  for (int unit = 0; unit < std::ssize(units_); ++unit) {
    const v1::ModelSpec& spec = *units_[unit].spec;
    size_t group = groups_.size();
    if (!spec.key().empty()) group = group_of_key.try_emplace(spec.key(), group).first->second;
    if (group == groups_.size()) {
      ParameterSet& tied = groups_.emplace_back().tied;
      for (int index = 0; const ParameterInfo& info : ParametersOf(spec)) {
        if (IsTied(spec, info.name)) tied.Add(index);
        ++index;
      }
    }
    groups_[group].units.push_back(unit);
  }
}

int64_t Model::CountFreeParameters() const {
  int64_t count = 0;
  for (const UnitGroup& group : groups_) {
    for (const int member : group.units) {
      const Unit& unit = units_[member];
      for (int index = 0; const ParameterInfo& info : ParametersOf(*unit.spec)) {
        const bool counted_before = group.tied.Has(index) && member != group.units[0];
        if (!unit.fixed.Has(index++) && !counted_before) {
          count += DegreesOfFreedom(info, FindParameter(*unit.spec, info.name));
        }
      }
    }
  }
  return count;
}

absl::Status Model::CheckComplete() const {
  for (const Unit& unit : units_) {
    for (const ParameterInfo& info : ParametersOf(*unit.spec)) {
      if (FindParameter(*unit.spec, info.name) == nullptr) {
        return BadInput(Summarise(*unit.spec), " has no value for ", info.name);
      }
    }
  }
  return absl::OkStatus();
}

void Model::ApplyStartingValues(std::span<double> parameters) const {
  for (const Unit& unit : units_) {
    double* values = unit.Parameters(parameters.data());
    for (const ParameterInfo& info : ParametersOf(*unit.spec)) {
      if (const v1::Parameter* given = FindParameter(*unit.spec, info.name)) {
        std::ranges::copy(given->values(), values);
      }
      values += info.size();
    }
  }
}

std::vector<double> Model::Prepare(std::span<const double> parameters) const {
  std::vector<double> coefficients(sizes_.coefficients);
  for (const Unit& unit : units_) {
    unit.node->Prepare(unit.Parameters(parameters.data()),
                       unit.node->place().coefficients.In(coefficients.data())[unit.copy]);
  }
  return coefficients;
}

v1::ModelSpec Model::Describe(std::span<const double> parameters) const {
  absl::flat_hash_map<const v1::ModelSpec*, const double*> values_of;
  for (const Unit& unit : units_) values_of[unit.spec] = unit.Parameters(parameters.data());
  std::vector<const double*> in_order;
  ForEachNode(spec_, [&](const v1::ModelSpec& node) { in_order.push_back(values_of[&node]); });

  v1::ModelSpec described = spec_;
  auto next = in_order.begin();
  ForEachNode(described, [&](v1::ModelSpec& node) {
    const double* values = *next++;
    node.clear_parameters();
    for (const ParameterInfo& info : ParametersOf(node)) {
      v1::Parameter& parameter = *node.add_parameters();
      parameter.set_name(std::string(info.name));
      parameter.mutable_shape()->Add(info.shape.begin(), info.shape.end());
      parameter.mutable_values()->Add(values, values + info.size());
      values += info.size();
    }
  });
  return described;
}

}  // namespace emfold
