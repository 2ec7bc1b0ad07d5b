#include "worker/model/language/expand.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/base/pausable_task.h"
#include "worker/model/combinators/columns.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/noise_component.h"
#include "worker/model/language/prior.h"
#include "worker/model/language/spec_bytes.h"
#include "worker/model/language/well_formed.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/setting.h"
#include "worker/model/node/walk.h"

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

struct ExpandedSize {
  double nodes = 0;
  double parameters = 0;
  // Of the names, labels and values that the nodes are given.
  double bytes = 0;
};

// Refuses a spec whose expansion would be too large, without expanding it.
absl::Status AddSize(const v1::ModelSpec& spec, double copies, ExpandedSize& total) {
  const Family& family = FamilyOf(spec);
  total.bytes += copies * static_cast<double>(BytesOfColumns(spec));
  if (family.kind == Family::Kind::kScalar) copies *= spec.columns_size();
  total.bytes += copies * static_cast<double>(BytesOfLabels(spec.categories()));
  // A topic takes as much working memory as a component.
  total.nodes += copies * (family.has_children() ? 1 : std::max(ComponentCount(spec), 1));
  for (const ParameterInfo& info : family.parameters(spec)) {
    const double values = copies * static_cast<double>(info.size());
    total.parameters += values;
    if (FindParameter(spec, info.name) != nullptr) total.bytes += values * sizeof(double);
  }
  if (total.parameters > kMaxParameters) return TooManyParameters(spec, total.parameters);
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

absl::StatusOr<ExpandedSize> Resolve(std::span<const std::string> candidates, v1::ModelSpec& spec) {
  EMFOLD_RETURN_IF_ERROR(CheckWellFormed(spec));
  EMFOLD_RETURN_IF_ERROR(ResolveColumns(candidates, spec));
  ExpandedSize size;
  EMFOLD_RETURN_IF_ERROR(AddSize(spec, 1, size));
  return size;
}

// Axes beyond a parameter's own run over the innermost repeats. Any other shape is left as it is,
// for Model::Build to refuse.
v1::Parameter OwnValues(const v1::Parameter& given, int own_axes, std::span<const Repeat> repeats) {
  const int extra = given.shape_size() - own_axes;
  if (extra <= 0 || extra > std::ssize(repeats)) return given;
  auto first = given.values().begin();
  int size = given.values_size();
  for (int axis = 0; const Repeat& repeat : repeats.last(extra)) {
    if (given.shape(axis++) != repeat.size) return given;
    size /= repeat.size;
    first += repeat.index * size;
  }
  v1::Parameter own;
  own.set_name(given.name());
  own.mutable_shape()->Add(given.shape().begin() + extra, given.shape().end());
  own.mutable_values()->Add(first, first + size);
  return own;
}

// One number serves for all the entries of a list of plain numbers. The number of coefficients may
// depend on the data, so BroadcastCoefficients sees to those.
v1::Parameter OwnValues(const v1::Parameter& given, const ParameterInfo& info,
                        std::span<const Repeat> repeats) {
  if (!given.shape().empty() || info.shape.size() != 1 || info.holds_probabilities() ||
      info.domain == Domain::kUnitVector || info.role == ParameterRole::kSlopes) {
    return OwnValues(given, static_cast<int>(info.shape.size()), repeats);
  }
  v1::Parameter own = given;
  own.add_shape(info.shape[0]);
  own.mutable_values()->Resize(info.shape[0], given.values(0));
  return own;
}

absl::Status SetKey(const std::string& own_key, const Context& context, v1::ModelSpec& node) {
  if (!own_key.empty()) {
    node.set_key(own_key + context.key_suffix);
  } else if (node.tie().empty()) {
    node.set_key(context.inherited_key);
  } else if (!context.inherited_key.empty()) {
    return BadInput(node.family(),
                    ": a key above it already shares all its parameters; drop the "
                    "tie, or give it a key of its own");
  } else if (context.path_in_any_component.empty()) {
    return BadInput(node.family(), ": tie needs a mixture around it, or a key");
  } else {
    node.set_key(context.path_in_any_component);
  }
  return absl::OkStatus();
}

// `repeats` is how many copies the parent makes of one child, or 0.
Context ContextOfChild(const v1::ModelSpec& parent, int index, int repeats, Context context) {
  if (repeats > 0) context.repeats.push_back({.index = index, .size = repeats});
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

// Writes out one tree. A node of the source that is written only once gives up its values and its
// lists, which can be large, instead of having them copied.
class Expander {
 public:
  absl::Status ExpandNode(v1::ModelSpec& source, const Context& context, v1::ModelSpec& node) {
    if (FamilyOf(source).kind == Family::Kind::kScalar && source.columns_size() > 1) {
      return SplitColumns(source, context, node);
    }
    *node.mutable_columns() = source.columns();
    EMFOLD_RETURN_IF_ERROR(CopySettings(source, source.key(), context, node));
    PausableTask::PausePoint();
    const int64_t priors_sliced_before = priors_sliced_;
    const int children = source.has_count() ? source.count() : source.children_size();
    for (int index = 0; !source.children().empty() && index < children; ++index) {
      EMFOLD_RETURN_IF_ERROR(ExpandNode(*source.mutable_children(source.has_count() ? 0 : index),
                                        ContextOfChild(node, index, source.count(), context),
                                        *node.add_children()));
    }
    if (HasNoise(node) && RealChildren(node) == children) {
      EMFOLD_ASSIGN_OR_RETURN(v1::ModelSpec noise, NoiseBeside(node.children(0)));
      const Context of_noise = ContextOfChild(node, children, /*repeats=*/0, context);
      EMFOLD_RETURN_IF_ERROR(ExpandNode(noise, of_noise, *node.add_children()));
    }
    if (node.has_count() && (HasStartingValues(node) || priors_sliced_ > priors_sliced_before))
      node.clear_count();
    return absl::OkStatus();
  }

 private:
  absl::Status SplitColumns(v1::ModelSpec& source, const Context& context, v1::ModelSpec& record) {
    // A key that shares everything reaches the fields from the record. One with a tie cannot.
    const bool keys_fields = !source.key().empty() && !source.tie().empty();
    record.set_family("record");
    EMFOLD_RETURN_IF_ERROR(SetKey(keys_fields ? "" : source.key(), context, record));
    for (int j = 0; j < source.columns_size(); ++j) {
      v1::ModelSpec& field = *record.add_children();
      *field.add_columns() = source.columns(j);
      EMFOLD_RETURN_IF_ERROR(
          CopySettings(source, keys_fields ? absl::StrCat(source.key(), "/", j) : "",
                       ContextOfChild(record, j, source.columns_size(), context), field));
    }
    return absl::OkStatus();
  }

  absl::Status CopySettings(v1::ModelSpec& source, const std::string& key, const Context& context,
                            v1::ModelSpec& node) {
    node.set_family(source.family());
    *node.mutable_given() = source.given();
    CopyOptions(source, node);
    CopyValues(source, context, node);
    const bool has_priors_by_component = CopyPriors(source, context, node);
    // This comes last, because the shapes of the source's parameters depend on its categories.
    CopyLists(source, context, node);
    const bool tells_components_apart =
        has_priors_by_component || !node.parameters().empty() || !node.labels().empty();
    if (source.has_count() && !tells_components_apart) node.set_count(source.count());
    EMFOLD_RETURN_IF_ERROR(SetKey(key, context, node));
    if (context.repeats.empty()) return absl::OkStatus();
    // Names and labels are copied with every repeat, and the limit on parameters does not see them.
    bytes_ += node.SpaceUsedLong();
    if (bytes_ <= kMaxRepeatedBytes) return absl::OkStatus();
    return BadInput("with its components written out, the model takes over ",
                    FormatBytes(kMaxRepeatedBytes), "; use fewer of them, or fewer categories");
  }

  // Writes each option in its canonical text, so that equal options compare equal.
  static void CopyOptions(const v1::ModelSpec& source, v1::ModelSpec& node) {
    const Family& family = FamilyOf(source);
    for (const Setting& setting : AllSettings()) {
      if (!setting.is_option() || !TakesSetting(family, source, setting)) continue;
      if (setting.is_positional) {
        MutableScalar(node, setting) = absl::StrCat(ComponentCount(source));
      } else if (const std::string* given = FindScalar(source, setting)) {
        MutableScalar(node, setting) = ToText(setting.type->read(*given).value_or(*given));
      } else if (setting.if_absent == Setting::IfAbsent::kDefaultIsWritten) {
        MutableScalar(node, setting) = std::string(setting.default_value);
      }
    }
  }

  static void CopyLists(v1::ModelSpec& source, const Context& context, v1::ModelSpec& node) {
    for (const Setting& setting : AllSettings()) {
      if (!setting.is_list()) continue;
      if (context.repeats.empty()) {
        MutableList(node, setting).Swap(&MutableList(source, setting));
      } else {
        MutableList(node, setting) = ListOf(source, setting);
      }
    }
  }

  static void CopyValues(v1::ModelSpec& source, const Context& context, v1::ModelSpec& node) {
    auto& parameters = *source.mutable_parameters();
    for (const ParameterInfo& info : FamilyOf(source).parameters(source)) {
      const auto given = std::ranges::find(parameters, info.name, &v1::Parameter::name);
      if (given == parameters.end()) continue;
      *node.add_parameters() = context.repeats.empty() && !given->shape().empty()
                                   ? std::move(*given)
                                   : OwnValues(*given, info, context.repeats);
    }
  }

  // Returns whether one of them has a value for each of the node's own components.
  bool CopyPriors(const v1::ModelSpec& source, const Context& context, v1::ModelSpec& node) {
    if (source.priors().empty()) return false;
    bool by_component = false;
    for (const PriorSetting& setting : PriorSettings(source)) {
      const v1::Parameter* given = FindPrior(source, setting.name);
      if (given == nullptr) continue;
      const v1::Parameter& own = *node.add_priors() =
          OwnValues(*given, setting.info, context.repeats);
      if (own.values_size() < given->values_size()) ++priors_sliced_;
      by_component = by_component || setting.info.component_axes > 0;
    }
    return by_component;
  }

  size_t bytes_ = 0;
  // How many priors differ between the repeats around them.
  int64_t priors_sliced_ = 0;
};

}  // namespace

absl::Status TooManyParameters(const v1::ModelSpec& node, double parameters) {
  const Family& family = FamilyOf(node);
  std::string size = Counted(node.columns_size(), "column");
  if (!node.categories().empty()) size = Counted(node.categories_size(), "label");
  if (family.has_children()) size = Counted(ComponentCount(node), "component");
  return BadInput("with ", node.family(), " on ", size, ", the model needs ",
                  FormatBytes(parameters * sizeof(double)),
                  " for its parameters, and the limit is ",
                  FormatBytes(kMaxParameters * sizeof(double)), "; ",
                  family.advice_on_size.empty() ? "use a smaller one" : family.advice_on_size);
}

absl::StatusOr<int64_t> BytesToExpand(v1::ModelSpec spec, std::span<const std::string> candidates) {
  EMFOLD_ASSIGN_OR_RETURN(const ExpandedSize size, Resolve(candidates, spec));
  // As measured for mixtures of small mvn.
  constexpr double kBytesForNode = 2500;
  return static_cast<int64_t>((kBytesForNode * size.nodes) + (2 * size.bytes));
}

absl::StatusOr<v1::ModelSpec> Expand(v1::ModelSpec spec, std::span<const std::string> candidates) {
  EMFOLD_RETURN_IF_ERROR(Resolve(candidates, spec).status());
  v1::ModelSpec expanded;
  EMFOLD_RETURN_IF_ERROR(Expander().ExpandNode(spec, {.path = "#"}, expanded));
  return expanded;
}

}  // namespace emfold
