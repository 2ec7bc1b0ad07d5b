#include "worker/model/language/categories.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/spec.h"
#include "proto/cpp/support/text.h"
#include "worker/base/pausable_task.h"
#include "worker/data/cell_text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/levels.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/spellings.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// What new labels get, together, of the starting probabilities.
constexpr double kShareOfNewLabels = 0.05;

// The labels of some columns, in the order of their values, which puts "9" before "10".
absl::StatusOr<Labels> SortedLabels(const std::set<std::string>& columns,
                                    const LabelSource& labels_of) {
  std::set<std::pair<double, std::string>> by_value;
  for (const std::string& column : columns) {
    EMFOLD_ASSIGN_OR_RETURN(const std::vector<std::string> found, labels_of(column));
    for (const std::string& label : found) {
      const double value = ParseNumber(label);
      by_value.emplace(std::isnan(value) ? std::numeric_limits<double>::infinity() : value, label);
    }
  }
  Labels spellings;
  for (const auto& [value, label] : by_value) *spellings.Add() = label;
  return DistinctLabels(spellings);
}

void AppendNew(const Labels& labels, Labels& known) {
  for (int j = 0; const int32_t position : MatchLabels(known, labels)) {
    if (position == 0) *known.Add() = labels[j];
    ++j;
  }
}

// `info` has the new shape. A new row of transitions is uniform.
void Widen(const ParameterInfo& info, int listed, v1::Parameter& given) {
  const int size = info.shape.back();
  const double kept = info.domain == Domain::kSimplex ? 1 - kShareOfNewLabels : 1;
  double added = kShareOfNewLabels / (size - listed);
  if (info.domain == Domain::kLogits)
    added = info.role == ParameterRole::kSlopes ? 0 : std::log(added);
  v1::Parameter before;
  before.mutable_values()->Swap(given.mutable_values());
  given.mutable_values()->Reserve(static_cast<int>(info.size()));
  for (int j = 0; j < before.values_size(); ++j) {
    given.add_values(kept * before.values(j));
    if ((j + 1) % listed == 0)
      given.mutable_values()->Resize(given.values_size() + size - listed, added);
  }
  given.set_shape(given.shape_size() - 1, size);
  if (info.category_axes < 2 || given.shape(0) != listed) return;
  given.mutable_values()->Resize(size * size, 1.0 / size);
  given.set_shape(0, size);
}

void WidenPriorOfSlopes(int listed, v1::ModelSpec& node) {
  for (const ParameterInfo& info : ParametersOf(node)) {
    if (info.role != ParameterRole::kSlopes || info.size() > kMaxParameters) continue;
    for (v1::Parameter& prior : *node.mutable_priors()) {
      if (prior.name() == absl::StrCat("prior_", info.name) && prior.shape_size() == 2 &&
          prior.shape(1) == listed)
        Widen(info, listed, prior);
    }
  }
}

absl::Status Extend(const Labels& labels, v1::ModelSpec& node) {
  const int listed = node.categories_size();
  AppendNew(labels, *node.mutable_categories());
  const int added = node.categories_size() - listed;
  if (added == 0) return absl::OkStatus();
  // Model::Build refuses more terms than this.
  if (CountTerms(node) > kMaxTerms) return absl::OkStatus();
  for (const ParameterInfo& info : ParametersOf(node)) {
    const auto given =
        std::ranges::find(*node.mutable_parameters(), info.name, &v1::Parameter::name);
    // Model::Build refuses a wrong shape, and a size past the limit.
    if (info.category_axes == 0 || given == node.mutable_parameters()->end() ||
        given->shape_size() != std::ssize(info.shape) ||
        given->shape(given->shape_size() - 1) != listed || info.size() > kMaxParameters) {
      continue;
    }
    if (IsFixed(node, info.name)) {
      return BadInput(Summarise(node), ": the data has the label ", Quoted(node.categories(listed)),
                      ", which the fixed ", info.name, " leave out; add it to the categories");
    }
    Widen(info, listed, *given);
  }
  WidenPriorOfSlopes(listed, node);
  AddLaggedLevels(listed, node);
  return absl::OkStatus();
}

}  // namespace

absl::Status TakeLevels(const LabelSource& labels_of, bool keeps_listed, v1::ModelSpec& spec) {
  std::map<std::string, std::vector<std::pair<v1::ModelSpec*, int>>> factors_of_column;
  ForEachNode(spec, [&](v1::ModelSpec& node) {
    for (int j = 0; j < node.given_size(); ++j) {
      const v1::Predictor& predictor = node.given(j);
      const bool is_kept =
          !predictor.levels().empty() && (keeps_listed || IsFixed(node, "coefficients"));
      if (predictor.is_factor() && !is_kept)
        factors_of_column[predictor.column().name()].emplace_back(&node, j);
    }
  });
  for (const auto& [column, factors] : factors_of_column) {
    EMFOLD_ASSIGN_OR_RETURN(const Labels levels, SortedLabels({column}, labels_of));
    if (levels.size() > kMaxTerms) {
      return BadInput("the predictor ", Quoted(column), " has ", levels.size(),
                      " levels, and the limit is ", kMaxTerms,
                      "; merge the rare ones, or leave it out if it holds ids");
    }
    for (const auto& [node, factor] : factors) SetLevels(factor, levels, *node);
  }
  return absl::OkStatus();
}

absl::Status NameComponents(const LabelSource& labels_of, const std::string& column,
                            v1::ModelSpec& root) {
  EMFOLD_ASSIGN_OR_RETURN(const Labels labels, SortedLabels({column}, labels_of));
  const bool had_names = !root.labels().empty();
  AppendNew(labels, *root.mutable_labels());
  root.clear_count();
  if (root.labels_size() <= RealChildren(root)) return absl::OkStatus();
  return BadInput(had_names ? "with the names that the model has, " : "", "column ", Quoted(column),
                  " gives ", Counted(root.labels_size(), "label"), " (",
                  QuotedList(std::vector(root.labels().begin(), root.labels().end())), "), but ",
                  Summarise(root), " has room for ", RealChildren(root),
                  "; use at least one component for each");
}

absl::Status AddCategories(const LabelSource& labels_of, v1::ModelSpec& spec) {
  EMFOLD_RETURN_IF_ERROR(TakeLevels(labels_of, /*keeps_listed=*/true, spec));
  std::vector<v1::ModelSpec*> nodes;
  std::map<std::string, std::set<std::string>> columns_of_key;
  ForEachNode(spec, [&](v1::ModelSpec& node) {
    if (!FamilyOf(node).reads_labels) return;
    nodes.push_back(&node);
    if (!node.key().empty()) columns_of_key[node.key()].insert(node.columns(0).name());
  });

  std::map<std::set<std::string>, Labels> labels_of_columns;
  std::vector<const Labels*> labels_of_node;
  int64_t total = 0;
  for (const v1::ModelSpec* node : nodes) {
    const std::set<std::string> own = {node->columns(0).name()};
    const std::set<std::string>& columns = node->key().empty() ? own : columns_of_key[node->key()];
    const auto [entry, is_new] = labels_of_columns.try_emplace(columns);
    if (is_new) {
      EMFOLD_ASSIGN_OR_RETURN(entry->second, SortedLabels(columns, labels_of));
    }
    labels_of_node.push_back(&entry->second);
    total += std::ssize(entry->second);
  }
  if (total > kMaxParameters) {
    return BadInput("the model's components have ", total, " categories in all, and the limit is ",
                    kMaxParameters, "; use fewer components, or leave out a column of ids");
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    PausableTask::PausePoint();
    EMFOLD_RETURN_IF_ERROR(Extend(*labels_of_node[i], *nodes[i]));
  }
  return absl::OkStatus();
}

}  // namespace emfold
