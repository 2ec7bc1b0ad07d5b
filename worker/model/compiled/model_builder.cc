// Compiles a spec to banks of nodes, and lays them out in the flat arrays.
#include <algorithm>
#include <ranges>
#include <utility>

#include "proto/cpp/support/spec.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/compiled/model.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"

namespace emfold {
namespace {

void FindGreatestLags(const v1::ModelSpec& node, size_t level, std::vector<int>& lags_of_level) {
  if (FamilyOf(node).has_steps()) ++level;
  lags_of_level.resize(std::max(lags_of_level.size(), level + 1));
  lags_of_level[level] = std::max(lags_of_level[level], LagsOf(node));
  for (const v1::ModelSpec& child : node.children()) FindGreatestLags(child, level, lags_of_level);
}

}  // namespace

// Makes one bank. A combinator's constructor calls Children, which makes the banks below it first.
class Model::Builder final : public NodeConfig {
 public:
  // What a node inherits from those above it.
  struct Context {
    // How many mixtures and hmms enclose the node, and how many sequences.
    int depth = 0;
    int level = 0;
    absl::string_view sequence;
    // A column that the innermost sequence describes.
    std::string along;
    // In the model of a sequence's length: one of the sequence's columns.
    std::string length_of;
    // Whether an enclosing node, such as zero_inflated, gives 0 a probability of its own.
    bool zeros_are_explained = false;
  };

  Builder(Model& model, std::vector<const v1::ModelSpec*> copies, Context context)
      : model_(model),
        copies_(std::move(copies)),
        family_(FamilyOf(*copies_[0])),
        context_(std::move(context)),
        first_input_(static_cast<int>(model.inputs_.size())) {}

  int copies() const override { return static_cast<int>(copies_.size()); }

  const v1::ModelSpec& spec() const override { return *copies_[0]; }

  const Node* Children(int first, int count) override {
    std::vector<const v1::ModelSpec*> children;
    for (int k = first; k < first + count; ++k) {
      for (const v1::ModelSpec* copy : copies_) children.push_back(&copy->children(k));
    }
    Context context = InnerContext();
    if (family_.kind == Family::Kind::kChoice) ++context.depth;
    if (family_.admits != nullptr && family_.admits(0, spec())) context.zeros_are_explained = true;
    if (family_.takes_length() && first == 1) {
      context = context_;
      context.length_of = model_.inputs_[first_input_].use.column;
    }
    const Node* child = Builder(model_, std::move(children), std::move(context)).Build();
    children_remember_ = children_remember_ || child->place().remembers;
    return child;
  }

  // The real components were built before the noise, so the latest reader of the column is one.
  std::vector<CovariateInput> CovariatesOfColumn() const override {
    const std::vector<Input>& inputs = model_.inputs_;
    const Input* reader = LatestToDescribe(spec().columns(0).name());
    std::vector<CovariateInput> covariates;
    for (int j = 0; reader != nullptr && j < std::ssize(inputs); ++j) {
      if (!inputs[j].is_predictor || inputs[j].spec != reader->spec) continue;
      const int lag = inputs[j].covariate.lag;
      covariates.push_back(
          {.input = j,
           .lag = lag,
           .is_described = lag == 0 && LatestToDescribe(inputs[j].use.column) != nullptr});
    }
    return covariates;
  }

  const Node* Build() {
    std::unique_ptr<Node> node = family_.make(*this);
    AddInputs();
    Place(*node);
    if (family_.steps == Family::Steps::kInOrder && context_.level == 0 &&
        model_.step_column_.empty()) {
      model_.step_column_ = model_.inputs_[first_input_].use.column;
    }
    for (int copy = 0; const v1::ModelSpec* spec : copies_) {
      model_.units_.push_back({.spec = spec,
                               .family = &family_,
                               .node = node.get(),
                               .copy = copy++,
                               .level = context_.level});
    }
    return model_.nodes_.emplace_back(std::move(node)).get();
  }

 private:
  // Passes over noise components. Null if no node so far describes the column.
  const Input* LatestToDescribe(const std::string& column) const {
    const auto latest_first = std::views::reverse(model_.inputs_);
    const auto found = std::ranges::find_if(latest_first, [&](const Input& input) {
      return !input.is_predictor && input.use.column == column && !IsNoise(*input.spec);
    });
    return found == latest_first.end() ? nullptr : &*found;
  }

  // The context of the node's steps, if it has any, and otherwise its own.
  Context InnerContext() const {
    Context context = context_;
    if (family_.has_steps()) {
      ++context.level;
      context.sequence = family_.name;
      context.along = FirstColumn(spec());
    }
    return context;
  }

  void AddInputs() {
    const Context context = InnerContext();
    const bool as_lengths = !context.length_of.empty();
    for (int j = 0; j < CountDescribedColumns(spec()); ++j) {
      model_.inputs_.push_back(
          {.use = {.column = as_lengths ? context.length_of : spec().columns(j).name(),
                   .level = context.level,
                   .as_labels = family_.reads_labels,
                   .as_lengths = as_lengths,
                   .without_zeros = context.zeros_are_explained && !family_.is_discrete},
           .family = &family_,
           .spec = &spec(),
           .sequence = context.sequence});
    }
    for (const Covariate& covariate : CovariatesOf(spec())) {
      model_.inputs_.push_back({.use = {.column = *covariate.column,
                                        .level = context.level,
                                        .as_labels = covariate.levels != nullptr,
                                        .along = covariate.lag > 0 ? "" : context.along},
                                .family = &family_,
                                .spec = &spec(),
                                .sequence = context.sequence,
                                .is_predictor = true,
                                .covariate = covariate});
    }
  }

  // Reserves the bank's part of each flat array.
  void Place(Node& node) {
    const Node::Needs needs = node.needs();
    const auto copies = static_cast<int>(copies_.size());
    int64_t parameters = 0;
    for (const ParameterInfo& info : ParametersOf(spec())) parameters += info.size();
    const bool is_interleaved = needs.is_interleaved && copies > 1;
    Sizes& used = model_.sizes_;
    used.temporary_lines = std::max(used.temporary_lines, needs.temporary_lines);
    node.PlaceAt(
        {.index = static_cast<int>(model_.nodes_.size()),
         .copies = copies,
         .depth = context_.depth,
         .level = family_.has_children() ? InnerContext().level : context_.level,
         .lags = family_.has_steps() && family_.has_children()
                     ? model_.lags_of_level_[context_.level + 1]
                     : 0,
         .is_leaf = !family_.has_children(),
         .remembers = needs.scratch_lines > 0 || children_remember_,
         .is_interleaved = is_interleaved,
         .first_input = first_input_,
         .end_input = static_cast<int>(model_.inputs_.size()),
         .parameters = Slice::Reserve(parameters, copies, used.parameters),
         .coefficients =
             Slice::Reserve(needs.coefficients, copies, used.coefficients, kInCacheLine<double>),
         .statistics = Slice::Reserve(needs.statistics, copies, used.statistics,
                                      is_interleaved ? kInCacheLine<double> : 1),
         .scratch = Slice::Reserve(needs.scratch_lines * kLineStride, copies, used.scratch)});
  }

  Model& model_;
  std::vector<const v1::ModelSpec*> copies_;
  const Family& family_;
  Context context_;
  int first_input_;
  bool children_remember_ = false;
};

void Model::BuildNodes() {
  FindGreatestLags(spec_, 0, lags_of_level_);
  Builder(*this, {&spec_}, {}).Build();
}

}  // namespace emfold
