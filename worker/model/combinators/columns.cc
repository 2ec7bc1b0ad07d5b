#include "worker/model/combinators/columns.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/suggestion.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

using ColumnSet = std::set<std::string>;

// The columns that a pattern stands for, apart from those that are `taken` for another purpose.
absl::StatusOr<std::vector<std::string>> Matches(const std::string& pattern,
                                                 std::span<const std::string> candidates,
                                                 const ColumnSet& taken) {
  const bool in_any_case = std::ranges::none_of(
      candidates, [&](const std::string& name) { return MatchesPattern(pattern, name); });
  std::vector<std::string> names;
  for (const std::string& name : candidates) {
    const bool matches = in_any_case ? MatchesPattern(LooseName(pattern), LooseName(name))
                                     : MatchesPattern(pattern, name);
    if (matches) names.push_back(name);
  }
  if (names.empty()) {
    return BadInput("no column matches the pattern ", Quoted(pattern), "; ",
                    Suggestion(pattern, candidates));
  }
  std::erase_if(names, [&](const std::string& name) { return taken.contains(name); });
  if (!names.empty()) return names;
  return BadInput("the pattern ", Quoted(pattern),
                  " matches only columns that the model uses for something else; name the columns");
}

absl::Status ExpandPatterns(std::span<const std::string> candidates, ColumnSet taken,
                            v1::ModelSpec& leaf) {
  const auto selectors = leaf.columns();
  leaf.clear_columns();
  for (const v1::ColumnSelector& selector : selectors) {
    if (!selector.is_pattern()) {
      *leaf.add_columns() = selector;
      continue;
    }
    if (IsRegression(leaf) && !leaf.columns().empty()) taken.insert(leaf.columns(0).name());
    EMFOLD_ASSIGN_OR_RETURN(const auto names, Matches(selector.name(), candidates, taken));
    for (const std::string& name : names) leaf.add_columns()->set_name(name);
  }
  return absl::OkStatus();
}

// Adds the columns of exposure=, trials= and censored=.
void AddAuxiliaryColumns(const v1::ModelSpec& node, ColumnSet& columns) {
  using Kind = Covariate::Kind;
  for (const Kind kind : {Kind::kExposure, Kind::kTrials, Kind::kCensoring}) {
    if (const std::string* column = FindCovariate(node, kind)) columns.insert(*column);
  }
}

void AddNamedPredictors(const v1::ModelSpec& node, ColumnSet& columns) {
  for (const v1::Predictor& predictor : node.given()) {
    if (!predictor.column().is_pattern()) columns.insert(predictor.column().name());
  }
}

// A pattern passes over the `described` columns, the auxiliary ones, and the other predictors.
absl::Status ExpandPredictors(std::span<const std::string> candidates, const ColumnSet& described,
                              v1::ModelSpec& spec) {
  if (spec.given().empty()) return absl::OkStatus();
  ColumnSet taken = described;
  ForEachNode(spec, [&](const v1::ModelSpec& node) { AddAuxiliaryColumns(node, taken); });
  AddNamedPredictors(spec, taken);
  const auto written = spec.given();
  spec.clear_given();
  ColumnSet named;
  for (const v1::Predictor& predictor : written) {
    const std::string& text = predictor.column().name();
    if (!predictor.column().is_pattern()) {
      if (!named.insert(text).second)
        return BadInput(spec.family(), " has the predictor ", Quoted(text), " twice; name it once");
      *spec.add_given() = predictor;
      continue;
    }
    EMFOLD_ASSIGN_OR_RETURN(const auto names, Matches(text, candidates, taken));
    for (const std::string& name : names) {
      v1::Predictor& match = *spec.add_given();
      match.mutable_column()->set_name(name);
      match.set_is_factor(predictor.is_factor());
      taken.insert(name);
    }
  }
  return absl::OkStatus();
}

// Leaves a regression with all its predictors in `columns`, and only its factors in `given`.
void GatherPredictors(v1::ModelSpec& regression) {
  const auto listed = regression.given();
  regression.clear_given();
  for (const v1::Predictor& predictor : listed) {
    const v1::ColumnSelector& column = predictor.column();
    if (std::ranges::count(regression.columns(), column.name(), &v1::ColumnSelector::name) == 0)
      *regression.add_columns() = column;
    if (predictor.is_factor()) *regression.add_given() = predictor;
  }
}

absl::Status ResolveCovariates(std::span<const std::string> candidates, const ColumnSet& described,
                               v1::ModelSpec& spec) {
  EMFOLD_RETURN_IF_ERROR(ExpandPredictors(candidates, described, spec));
  if (IsRegression(spec)) GatherPredictors(spec);
  ColumnSet read;
  AddNamedPredictors(spec, read);
  AddAuxiliaryColumns(spec, read);
  for (const std::string& name : read) {
    if (!described.contains(name)) continue;
    return BadInput(spec.family(), " describes column ", Quoted(name),
                    ", so it cannot also depend on it; use the column in one place, or lags= for "
                    "its earlier steps");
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

// Returns the columns that the node describes. Its patterns pass over those that are `taken` as
// covariates, by the nodes above it or by itself.
absl::StatusOr<ColumnSet> Resolve(std::span<const std::string> candidates, ColumnSet taken,
                                  v1::ModelSpec& spec) {
  AddNamedPredictors(spec, taken);
  AddAuxiliaryColumns(spec, taken);
  EMFOLD_RETURN_IF_ERROR(ExpandPatterns(candidates, taken, spec));
  ColumnSet columns;
  for (const v1::ColumnSelector& column : spec.columns()) {
    EMFOLD_RETURN_IF_ERROR(AddOnce(column.name(), spec, columns));
  }
  if (IsRegression(spec)) columns = {spec.columns(0).name()};
  for (int k = 0; k < ChildrenOfColumns(spec); ++k) {
    EMFOLD_ASSIGN_OR_RETURN(const ColumnSet of_child,
                            Resolve(candidates, taken, *spec.mutable_children(k)));
    if (FamilyOf(spec).kind == Family::Kind::kChoice && !columns.empty()) {
      EMFOLD_RETURN_IF_ERROR(CheckSame(columns, of_child, spec));
      continue;
    }
    for (const std::string& name : of_child) EMFOLD_RETURN_IF_ERROR(AddOnce(name, spec, columns));
  }
  EMFOLD_RETURN_IF_ERROR(ResolveCovariates(candidates, columns, spec));
  if (ChildrenOfColumns(spec) < spec.children_size()) {
    absl::Status of_length;
    ForEachNode(*spec.mutable_children(1), [&](v1::ModelSpec& node) {
      of_length.Update(ResolveCovariates(candidates, columns, node));
    });
    EMFOLD_RETURN_IF_ERROR(of_length);
  }
  if (FamilyOf(spec).kind == Family::Kind::kProduct &&
      std::ssize(DrawingOrder(spec)) < spec.children_size()) {
    return BadInput(
        "the regressions of a record predict each other in a circle, which is no distribution; "
        "drop a predictor");
  }
  return columns;
}

// Calls visit(column, is_predictor).
template <typename Visit>
void ForEachColumn(const v1::ModelSpec& spec, const Visit& visit) {
  for (int j = 0; j < CountDescribedColumns(spec); ++j) visit(spec.columns(j).name(), false);
  for (int k = 0; k < ChildrenOfColumns(spec); ++k) ForEachColumn(spec.children(k), visit);
  for (const Covariate& covariate : CovariatesOf(spec)) {
    if (covariate.lag == 0) visit(*covariate.column, true);
  }
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ColumnsMatching(const std::string& pattern,
                                                         std::span<const std::string> candidates) {
  return Matches(pattern, candidates, {});
}

std::vector<int> DrawingOrder(const v1::ModelSpec& record) {
  std::map<std::string, int> field_of_column;
  std::vector<std::pair<int, std::string>> predictors;
  for (int field = 0; field < record.children_size(); ++field) {
    ForEachColumn(record.children(field), [&](const std::string& column, bool is_predictor) {
      if (is_predictor) {
        predictors.emplace_back(field, column);
      } else {
        field_of_column[column] = field;
      }
    });
  }
  std::vector<int> waits_for(record.children_size());
  std::vector<std::vector<int>> followers(record.children_size());
  for (const auto& [field, column] : predictors) {
    const auto source = field_of_column.find(column);
    if (source == field_of_column.end() || source->second == field) continue;
    ++waits_for[field];
    followers[source->second].push_back(field);
  }
  std::vector<int> order;
  for (int field = 0; field < record.children_size(); ++field) {
    if (waits_for[field] == 0) order.push_back(field);
  }
  for (size_t next = 0; next < order.size(); ++next) {
    for (const int follower : followers[order[next]]) {
      if (--waits_for[follower] == 0) order.push_back(follower);
    }
  }
  return order;
}

absl::Status ResolveColumns(std::span<const std::string> candidates, v1::ModelSpec& spec) {
  return Resolve(candidates, {}, spec).status();
}

}  // namespace emfold
