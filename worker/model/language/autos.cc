#include "worker/model/language/autos.h"

#include <algorithm>
#include <set>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/columns.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/ranges.h"
#include "worker/model/language/well_formed.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// Indices in the schema, because a name has several spellings.
using ColumnSet = std::set<int>;

bool HasBareAuto(const v1::ModelSpec& spec) {
  return IsAuto(spec) ? spec.columns().empty() : std::ranges::any_of(spec.children(), HasBareAuto);
}

// The checks and the patterns know only real families, so one stands in for each auto.
v1::ModelSpec WithStandIns(v1::ModelSpec spec) {
  ForEachNode(spec, [](v1::ModelSpec& node) {
    if (!IsAuto(node)) return;
    node.set_family("gaussian");
    if (node.columns().empty()) node.add_columns()->set_name(std::string(kAuto));
  });
  return spec;
}

absl::Status CheckWellFormedWithAutos(const v1::ModelSpec& spec) {
  bool has_more = false;
  ForEachNode(spec, [&has_more](const v1::ModelSpec& node) {
    if (!IsAuto(node)) return;
    v1::ModelSpec rest = node;
    rest.clear_family();
    rest.clear_columns();
    has_more = has_more || rest.ByteSizeLong() > 0;
  });
  if (has_more) return BadInput(kAutoTakesColumns);
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<CountChoice> choices, ChooseCounts(WithStandIns(spec)));
  for (const CountChoice& choice : choices) EMFOLD_RETURN_IF_ERROR(CheckWellFormed(choice.spec));
  return absl::OkStatus();
}

// Requires that the patterns are resolved.
void AddDescribed(const v1::ModelSpec& spec, std::vector<std::string>& names) {
  for (int j = 0; j < CountDescribedColumns(spec); ++j) names.push_back(spec.columns(j).name());
  const int children = FamilyOf(spec).kind == Family::Kind::kChoice ? 1 : ChildrenOfColumns(spec);
  for (int k = 0; k < children; ++k) AddDescribed(spec.children(k), names);
}

// Walks down a spec with the columns that are still free, and gives them to each bare auto.
class PlaceFinder {
 public:
  PlaceFinder(const Schema& schema, std::span<const std::string> candidates)
      : schema_(schema), candidates_(candidates) {}

  // `place` is what a bare auto would have, if it stood where the node does.
  absl::Status Visit(v1::ModelSpec& node, AutoPlace place) {
    if (IsAuto(node)) return AddPlace(node, std::move(place));
    place.is_root = false;
    place.is_in_count = place.is_in_count || FamilyOf(node).kind == Family::Kind::kChoice;
    place.describes_steps = place.describes_steps || FamilyOf(node).has_steps();
    if (HasBareAuto(node)) EMFOLD_RETURN_IF_ERROR(NarrowColumns(node, place));
    for (v1::ModelSpec& child : *node.mutable_children())
      EMFOLD_RETURN_IF_ERROR(Visit(child, place));
    return absl::OkStatus();
  }

  // Adds every column that a subtree reads. The model of a length describes no column of the data.
  absl::Status AddRead(const v1::ModelSpec& spec, bool is_length, ColumnSet& columns) const {
    EMFOLD_RETURN_IF_ERROR(AddCovariates(spec, columns));
    for (int j = 0; j < spec.columns_size() && !is_length; ++j)
      EMFOLD_RETURN_IF_ERROR(Add(spec.columns(j), columns));
    for (int k = 0; k < spec.children_size(); ++k) {
      const bool is_in_length = is_length || k >= ChildrenOfColumns(spec);
      EMFOLD_RETURN_IF_ERROR(AddRead(spec.children(k), is_in_length, columns));
    }
    return absl::OkStatus();
  }

  std::vector<AutoPlace>& places() { return places_; }

 private:
  absl::Status Add(const v1::ColumnSelector& selector, ColumnSet& columns) const {
    std::vector<std::string> names = {selector.name()};
    if (selector.is_pattern()) {
      EMFOLD_ASSIGN_OR_RETURN(names, ColumnsMatching(selector.name(), candidates_));
    }
    for (const std::string& name : names) EMFOLD_RETURN_IF_ERROR(Add(name, columns));
    return absl::OkStatus();
  }

  absl::Status Add(const std::string& name, ColumnSet& columns) const {
    EMFOLD_ASSIGN_OR_RETURN(const int column, schema_.Find(name));
    columns.insert(column);
    return absl::OkStatus();
  }

  absl::Status AddCovariates(const v1::ModelSpec& node, ColumnSet& columns) const {
    using Kind = Covariate::Kind;
    for (const v1::Predictor& predictor : node.given())
      EMFOLD_RETURN_IF_ERROR(Add(predictor.column(), columns));
    for (const Kind kind : {Kind::kExposure, Kind::kTrials, Kind::kCensoring}) {
      if (const std::string* name = FindCovariate(node, kind))
        EMFOLD_RETURN_IF_ERROR(Add(*name, columns));
    }
    return absl::OkStatus();
  }

  absl::Status NarrowColumns(const v1::ModelSpec& node, AutoPlace& place) const {
    const bool has_components = FamilyOf(node).kind == Family::Kind::kChoice;
    if (!has_components && std::ranges::count_if(node.children(), HasBareAuto) > 1) {
      return BadInput(
          "only one auto in a record can take the columns that are left; give the others theirs, "
          "as in record(auto(a, b), auto)");
    }
    ColumnSet used;
    EMFOLD_RETURN_IF_ERROR(AddCovariates(node, used));
    for (int k = 0; k < node.children_size() && !has_components; ++k) {
      if (HasBareAuto(node.children(k))) continue;
      EMFOLD_RETURN_IF_ERROR(AddRead(node.children(k), k >= ChildrenOfColumns(node), used));
    }
    std::erase_if(place.columns, [&](const std::string& name) {
      return used.contains(schema_.Find(name).value_or(-1));
    });
    // The components of a mixture describe the same columns, so one that names them decides.
    const auto named = std::ranges::find_if_not(node.children(), HasBareAuto);
    if (!has_components || named == node.children().end()) return absl::OkStatus();
    v1::ModelSpec component = WithStandIns(*named);
    EMFOLD_RETURN_IF_ERROR(ResolveColumns(place.columns, component));
    place.columns.clear();
    AddDescribed(component, place.columns);
    place.is_named = true;
    return absl::OkStatus();
  }

  absl::Status AddPlace(v1::ModelSpec& node, AutoPlace place) {
    if (!node.columns().empty()) {
      place.is_named = true;
      EMFOLD_RETURN_IF_ERROR(CheckNamedOnce(node));
    } else if (place.columns.empty()) {
      return BadInput(
          "no column can be modelled by auto, because each is excluded or has another use; leave "
          "auto out, or name its columns, as in auto(a, b)");
    } else {
      for (const std::string& name : place.columns) node.add_columns()->set_name(name);
    }
    places_.push_back(std::move(place));
    return absl::OkStatus();
  }

  absl::Status CheckNamedOnce(const v1::ModelSpec& node) const {
    ColumnSet all;
    for (const v1::ColumnSelector& selector : node.columns()) {
      ColumnSet own;
      EMFOLD_RETURN_IF_ERROR(Add(selector, own));
      for (const int column : own) {
        if (all.insert(column).second) continue;
        return BadInput("auto describes column ", Quoted(schema_[column].column().name()),
                        " twice; name it once");
      }
    }
    return absl::OkStatus();
  }

  const Schema& schema_;
  std::span<const std::string> candidates_;
  std::vector<AutoPlace> places_;
};

// `resolved` has the shape of `spec`, and a stand-in for each auto.
void TakeColumns(const v1::ModelSpec& spec, const v1::ModelSpec& resolved,
                 std::vector<AutoPlace>::iterator& next) {
  if (IsAuto(spec)) {
    next->columns.clear();
    AddDescribed(resolved, next->columns);
    ++next;
  }
  for (int k = 0; k < spec.children_size(); ++k)
    TakeColumns(spec.children(k), resolved.children(k), next);
}

void Replace(std::span<const v1::ModelSpec>& models, v1::ModelSpec& node) {
  if (IsAuto(node)) {
    node = models.front();
    models = models.subspan(1);
    return;
  }
  google::protobuf::RepeatedPtrField<v1::ModelSpec> children;
  children.Swap(node.mutable_children());
  for (v1::ModelSpec& child : children) {
    const bool was_auto = IsAuto(child);
    Replace(models, child);
    if (was_auto && node.family() == "record" && child.family() == "record") {
      node.mutable_children()->MergeFrom(child.children());
    } else {
      *node.add_children() = std::move(child);
    }
  }
}

// Drops from `resolved` what `spec` cannot have without its autos. False if nothing is left.
bool DropAutos(const v1::ModelSpec& spec, v1::ModelSpec& resolved) {
  if (!HasAutos(spec)) return true;
  if (IsAuto(spec)) return false;
  if (FamilyOf(spec).kind != Family::Kind::kProduct) {
    // Listed components would no longer match, and a setting may be about the autos' columns.
    return ChildrenOfColumns(spec) == 1 && spec.options().empty() &&
           DropAutos(spec.children(0), *resolved.mutable_children(0));
  }
  for (int k = spec.children_size() - 1; k >= 0; --k) {
    if (!DropAutos(spec.children(k), *resolved.mutable_children(k)))
      resolved.mutable_children()->DeleteSubrange(k, 1);
  }
  return !resolved.children().empty();
}

}  // namespace

bool HasAutos(const v1::ModelSpec& spec) {
  return IsAuto(spec) || std::ranges::any_of(spec.children(), HasAutos);
}

absl::StatusOr<std::vector<AutoPlace>> FindAutos(const v1::ModelSpec& spec, const Schema& schema,
                                                 std::span<const std::string> candidates) {
  EMFOLD_RETURN_IF_ERROR(CheckWellFormedWithAutos(spec));
  PlaceFinder finder(schema, candidates);
  ColumnSet known;
  EMFOLD_RETURN_IF_ERROR(finder.AddRead(spec, /*is_length=*/false, known));
  v1::ModelSpec filled = spec;
  AutoPlace root = {.is_root = true};
  root.columns.assign(candidates.begin(), candidates.end());
  EMFOLD_RETURN_IF_ERROR(finder.Visit(filled, std::move(root)));

  EMFOLD_ASSIGN_OR_RETURN(std::vector<CountChoice> choices,
                          ChooseCounts(WithStandIns(std::move(filled))));
  v1::ModelSpec& largest = choices.back().spec;
  EMFOLD_RETURN_IF_ERROR(BytesToExpand(largest, candidates).status());
  EMFOLD_RETURN_IF_ERROR(ResolveColumns(candidates, largest));
  auto next = finder.places().begin();
  TakeColumns(spec, largest, next);
  return std::move(finder.places());
}

v1::ModelSpec ReplaceAutos(v1::ModelSpec spec, std::span<const v1::ModelSpec> models) {
  Replace(models, spec);
  return spec;
}

std::optional<v1::ModelSpec> PartWithoutAutos(const v1::ModelSpec& spec,
                                              std::span<const AutoPlace> places,
                                              std::span<const std::string> candidates) {
  std::vector<v1::ModelSpec> autos;
  for (const AutoPlace& place : places) {
    v1::ModelSpec& node = autos.emplace_back();
    node.set_family(std::string(kAuto));
    for (const std::string& name : place.columns) node.add_columns()->set_name(name);
  }
  v1::ModelSpec part = WithStandIns(ReplaceAutos(spec, autos));
  if (!ResolveColumns(candidates, part).ok() || !DropAutos(spec, part)) return std::nullopt;
  return part;
}

}  // namespace emfold
