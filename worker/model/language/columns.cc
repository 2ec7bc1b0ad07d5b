#include "worker/model/language/columns.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "proto/support/status.h"
#include "proto/support/suggestion.h"
#include "proto/support/text.h"
#include "worker/model/registry.h"

namespace emfold {
namespace {

using ColumnSet = std::set<std::string>;

bool Matches(absl::string_view pattern, absl::string_view name) {
  const std::vector<absl::string_view> parts = absl::StrSplit(pattern, '*');
  if (parts.size() == 1) return name == pattern;
  if (!absl::ConsumePrefix(&name, parts.front()) || !absl::ConsumeSuffix(&name, parts.back())) {
    return false;
  }
  for (const absl::string_view part : std::span(parts).subspan(1, parts.size() - 2)) {
    const size_t found = name.find(part);
    if (found == absl::string_view::npos) return false;
    name.remove_prefix(found + part.size());
  }
  return true;
}

absl::Status ExpandPatterns(std::span<const std::string> candidates, v1::ModelSpec& leaf) {
  const auto selectors = leaf.columns();
  leaf.clear_columns();
  for (const v1::ColumnSelector& selector : selectors) {
    if (!selector.pattern()) {
      *leaf.add_columns() = selector;
      continue;
    }
    const int before = leaf.columns_size();
    for (const std::string& name : candidates) {
      if (Matches(selector.name(), name)) leaf.add_columns()->set_name(name);
    }
    if (leaf.columns_size() == before) {
      return BadInput("no column matches the pattern ", Quoted(selector.name()), "; ",
                      Suggestion(selector.name(), candidates));
    }
  }
  return absl::OkStatus();
}

absl::Status AddOnce(const std::string& name, const v1::ModelSpec& spec, ColumnSet& columns) {
  if (columns.insert(name).second) return absl::OkStatus();
  return BadInput(spec.family(), " describes column ", Quoted(name), " twice; name it once");
}

absl::Status CheckSame(const ColumnSet& first, const ColumnSet& other, const v1::ModelSpec& spec) {
  std::vector<std::string> unshared;
  std::ranges::set_symmetric_difference(first, other, std::back_inserter(unshared));
  if (unshared.empty()) return absl::OkStatus();
  return BadInput("the components of a ", spec.family(),
                  " must describe the same columns, but only some have ", QuotedList(unshared),
                  "; to model columns side by side, use record(...)");
}

absl::StatusOr<ColumnSet> Resolve(std::span<const std::string> candidates, v1::ModelSpec& spec) {
  EMFOLD_RETURN_IF_ERROR(ExpandPatterns(candidates, spec));
  ColumnSet columns;
  for (const v1::ColumnSelector& column : spec.columns()) {
    EMFOLD_RETURN_IF_ERROR(AddOnce(column.name(), spec, columns));
  }
  for (v1::ModelSpec& child : *spec.mutable_children()) {
    EMFOLD_ASSIGN_OR_RETURN(const ColumnSet of_child, Resolve(candidates, child));
    if (FamilyOf(spec).kind == Family::Kind::kChoice && !columns.empty()) {
      EMFOLD_RETURN_IF_ERROR(CheckSame(columns, of_child, spec));
      continue;
    }
    for (const std::string& name : of_child) EMFOLD_RETURN_IF_ERROR(AddOnce(name, spec, columns));
  }
  return columns;
}

}  // namespace

absl::Status ResolveColumns(std::span<const std::string> candidates, v1::ModelSpec& spec) {
  return Resolve(candidates, spec).status();
}

}  // namespace emfold
