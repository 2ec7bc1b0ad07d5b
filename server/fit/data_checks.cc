#include "server/fit/data_checks.h"

#include <map>
#include <utility>

#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/model/language/categories.h"
#include "worker/model/language/walk.h"
#include "worker/model/registry.h"
#include "worker/runtime/profile_pass.h"

namespace emfold {
namespace {

// A column's name, and whether it is read as labels.
using View = std::pair<std::string, bool>;
using ColumnProfiles = std::map<View, Profile::Column>;

ColumnProfiles ViewsOf(const v1::ModelSpec& spec) {
  ColumnProfiles views;
  ForEachNode(spec, [&views](const v1::ModelSpec& node) {
    for (const v1::ColumnSelector& column : node.columns()) {
      views.try_emplace({column.name(), FamilyOf(node).reads_labels});
    }
  });
  return views;
}

// Fills in `columns`, and returns the rest.
absl::StatusOr<Profile> RunProfile(Cluster& cluster, const ResidentDataset& dataset,
                                   const FitPlan& plan, int components, ColumnProfiles& columns) {
  Command command;
  command.set_dataset(dataset.handle);
  Command::Profile& request = *command.mutable_profile();
  request.set_weights(plan.weights);
  request.set_distinct_rows(components);
  for (const auto& [view, unused] : columns) {
    Command::Profile::Column& column = *request.add_columns();
    EMFOLD_ASSIGN_OR_RETURN(const int index, dataset.schema->Find(view.first));
    column.set_index(index);
    column.set_as_labels(view.second);
  }
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, cluster.Run(command));
  Profile profile = ProfileLayout(*dataset.schema, request).Read(result.total);
  for (int j = 0; auto& [view, column] : columns) column = std::move(profile.columns[j++]);
  return profile;
}

absl::Status CheckColumn(const View& view, const Profile::Column& column) {
  if (column.weight == 0) return EveryCellMissing(view.first);
  // Leaves room to square, floor and sum without overflow or underflow.
  const double variance = column.summary.variance;
  if (view.second || column.summary.is_constant || (variance > 1e-200 && variance < 1e200)) {
    return absl::OkStatus();
  }
  return BadInput("the values in column ", Quoted(view.first), " are too ",
                  variance < 1 ? "close together" : "far apart",
                  " to compute with: their standard deviation must lie between 1e-100 and 1e100; "
                  "rescale the column, or declare a placeholder with --missing");
}

std::vector<std::string> WarnOfConstants(const ColumnProfiles& columns) {
  std::vector<std::string> names;
  for (const auto& [view, column] : columns) {
    if (column.summary.is_constant) names.push_back(view.first);
  }
  if (names.empty()) return {};
  const bool one = names.size() == 1;
  return {absl::StrCat(one ? "column " : "columns ", QuotedList(names), one ? " is" : " are",
                       " constant: that tells no components apart, and a variance there is only a "
                       "floor; leave ",
                       one ? "it" : "them", " out")};
}

}  // namespace

absl::StatusOr<CheckedFit> CheckData(Cluster& cluster, const ResidentDataset& dataset,
                                     const FitPlan& plan) {
  const bool is_mixture = FamilyOf(plan.spec).kind == Family::Kind::kChoice;
  const int components = is_mixture ? plan.spec.children_size() : 0;
  ColumnProfiles columns = ViewsOf(plan.spec);
  EMFOLD_ASSIGN_OR_RETURN(const Profile profile,
                          RunProfile(cluster, dataset, plan, components, columns));
  EMFOLD_RETURN_IF_ERROR(CheckTotalWeight(profile.weight, plan.weights));
  for (const auto& [view, column] : columns) EMFOLD_RETURN_IF_ERROR(CheckColumn(view, column));
  if (profile.distinct_rows < components) {
    return BadInput("the data has ", Counted(profile.distinct_rows, "distinct row"),
                    ", fewer than the mixture's ", components, " components; use at most ",
                    profile.distinct_rows);
  }

  const auto labels_of = [&](const std::string& name) {
    const ColumnInfo& info = (*dataset.schema)[dataset.schema->Find(name).value()];
    std::vector<std::string> labels;
    for (const int code : columns.at({name, true}).codes) labels.push_back(info.labels(code - 1));
    return labels;
  };
  v1::ModelSpec spec = plan.spec;
  EMFOLD_RETURN_IF_ERROR(AddCategories(labels_of, spec));
  CheckedFit fit = {.data = {.rows = profile.rows,
                             .weight = profile.weight,
                             .least_weight = profile.least_weight},
                    .warnings = WarnOfConstants(columns)};
  EMFOLD_ASSIGN_OR_RETURN(fit.model, Model::Build(std::move(spec)));
  for (const Input& input : fit.model->inputs()) {
    fit.data.inputs.push_back(columns.at({input.column, input.family->reads_labels}).summary);
  }
  return fit;
}

absl::Status EveryCellMissing(const std::string& column) {
  return BadInput("every cell of column ", Quoted(column),
                  " is missing; leave it out of the model");
}

}  // namespace emfold
