#include "worker/model/language/expand.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/model/language/columns.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/summary.h"
#include "worker/model/language/walk.h"
#include "worker/model/language/well_formed.h"
#include "worker/model/registry.h"

namespace emfold {
namespace {

// One of the copies that a count, or a list of columns, makes.
struct Repeat {
  int index;
  int size;
};

// What a node inherits from those above it.
struct Context {
  // Outermost first.
  std::vector<Repeat> repeats;
  // Follows a node's own key, so that copy k matches only copy k elsewhere.
  std::string key_suffix;
  // For a node with no key of its own, below one that shares everything.
  std::string inherited_key;
  // Where the node is, and the same without the nearest mixture's component number.
  std::string path;
  std::string path_in_any_component;
};

struct Size {
  double nodes = 0;
  double parameters = 0;
};

// Refuses a spec whose expansion would be too large, without expanding it.
absl::Status AddSize(const v1::ModelSpec& spec, double copies, Size& total) {
  const Family& family = FamilyOf(spec);
  if (family.kind == Family::Kind::kScalar) copies *= spec.columns_size();
  total.nodes += copies;
  for (const ParameterInfo& info : family.parameters(spec)) {
    total.parameters += copies * static_cast<double>(info.size());
  }
  if (total.parameters > kMaxParameters) {
    return BadInput("with ", spec.family(), " on ", Counted(spec.columns_size(), "column"),
                    ", the model needs ", FormatBytes(total.parameters * sizeof(double)),
                    " for its parameters, and the limit is ",
                    FormatBytes(kMaxParameters * sizeof(double)), "; ",
                    family.advice_on_size.empty() ? "use a smaller one" : family.advice_on_size);
  }
  if (total.nodes > kMaxNodes) {
    return BadInput("the model has more than ", kMaxNodes,
                    " components and fields in all; use fewer, or mvn with form=diagonal in place "
                    "of many gaussian columns");
  }
  for (const v1::ModelSpec& child : spec.children()) {
    EMFOLD_RETURN_IF_ERROR(AddSize(child, copies * std::max(spec.count(), 1), total));
  }
  return absl::OkStatus();
}

// Axes beyond a parameter's own run over the innermost repeats. Any other shape is left as it is,
// for Model::Build to refuse.
void KeepOwnValues(int own_axes, std::span<const Repeat> repeats, v1::Parameter& parameter) {
  const int extra = parameter.shape_size() - own_axes;
  if (extra <= 0 || extra > std::ssize(repeats)) return;
  int first = 0;
  int size = parameter.values_size();
  for (int axis = 0; const Repeat& repeat : repeats.last(extra)) {
    if (parameter.shape(axis++) != repeat.size) return;
    size /= repeat.size;
    first += repeat.index * size;
  }
  const auto own = parameter.values().begin() + first;
  *parameter.mutable_values() = {own, own + size};
  parameter.mutable_shape()->erase(parameter.shape().begin(), parameter.shape().begin() + extra);
}

absl::Status SetKey(const Context& context, v1::ModelSpec& spec) {
  if (!spec.key().empty()) {
    spec.set_key(spec.key() + context.key_suffix);
  } else if (!context.inherited_key.empty()) {
    if (!spec.tie().empty()) {
      return BadInput(Summarise(spec),
                      ": a key above it already shares all its parameters; drop "
                      "the tie, or give it a key of its own");
    }
    spec.set_key(context.inherited_key);
  } else if (!spec.tie().empty()) {
    if (context.path_in_any_component.empty()) {
      return BadInput(Summarise(spec), ": tie needs a mixture around it, or a key");
    }
    spec.set_key(context.path_in_any_component);
  }
  return absl::OkStatus();
}

void SplitColumns(v1::ModelSpec& spec) {
  v1::ModelSpec field = std::exchange(spec, {});
  const auto columns = std::move(*field.mutable_columns());
  spec.set_family("record");
  // A key that shares everything reaches the fields from the record. One with a tie cannot.
  if (field.tie().empty()) spec.mutable_key()->swap(*field.mutable_key());
  const std::string key = field.key();
  for (const v1::ColumnSelector& column : columns) {
    if (!key.empty()) field.set_key(absl::StrCat(key, "/", spec.children_size()));
    field.clear_columns();
    *field.add_columns() = column;
    *spec.add_children() = field;
  }
}

Context ContextOfChild(const v1::ModelSpec& parent, int index, bool is_repeat, Context context) {
  if (is_repeat) context.repeats.push_back({.index = index, .size = parent.children_size()});
  if (parent.has_count()) absl::StrAppend(&context.key_suffix, "[", index, "]");
  const bool shares_all = !parent.key().empty() && parent.tie().empty();
  context.inherited_key = shares_all ? absl::StrCat(parent.key(), "/", index) : "";
  if (FamilyOf(parent).kind == Family::Kind::kChoice) {
    context.path_in_any_component = absl::StrCat(context.path, "/*");
  } else if (!context.path_in_any_component.empty()) {
    absl::StrAppend(&context.path_in_any_component, "/", index);
  }
  absl::StrAppend(&context.path, "/", index);
  return context;
}

absl::Status ExpandNode(const Context& context, v1::ModelSpec& spec) {
  const bool splits = FamilyOf(spec).kind == Family::Kind::kScalar && spec.columns_size() > 1;
  if (splits) SplitColumns(spec);
  const Family& family = FamilyOf(spec);
  for (const Family::Option& option : family.options) {
    spec.mutable_options()->insert({option.name, option.words[0]});
  }
  for (int k = 1; k < spec.count(); ++k) *spec.add_children() = spec.children(0);
  EMFOLD_RETURN_IF_ERROR(SetKey(context, spec));
  auto given = std::exchange(*spec.mutable_parameters(), {});
  for (const ParameterInfo& info : family.parameters(spec)) {
    const auto parameter = std::ranges::find(given, info.name, &v1::Parameter::name);
    if (parameter == given.end()) continue;
    KeepOwnValues(static_cast<int>(info.shape.size()), context.repeats, *parameter);
    spec.add_parameters()->Swap(&*parameter);
  }
  for (int index = 0; index < spec.children_size(); ++index) {
    EMFOLD_RETURN_IF_ERROR(
        ExpandNode(ContextOfChild(spec, index, splits || spec.has_count(), context),
                   *spec.mutable_children(index)));
  }
  if (spec.has_count() && HasStartingValues(spec)) spec.clear_count();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::ModelSpec> Expand(v1::ModelSpec spec, std::span<const std::string> candidates) {
  EMFOLD_RETURN_IF_ERROR(CheckWellFormed(spec));
  EMFOLD_RETURN_IF_ERROR(ResolveColumns(candidates, spec));
  Size size;
  EMFOLD_RETURN_IF_ERROR(AddSize(spec, 1, size));
  EMFOLD_RETURN_IF_ERROR(ExpandNode({.path = "#"}, spec));
  return spec;
}

}  // namespace emfold
