#include "server/fit/auto/column_choice.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/fit/auto/allowed_families.h"
#include "server/fit/auto/column_facts.h"
#include "server/fit/auto/left_out_columns.h"
#include "server/fit/plan/profile.h"

namespace emfold {
namespace {

ColumnUse UseOf(const std::string& name, const Schema& schema, bool without_zeros = false) {
  return {.column = name,
          .level = schema.DepthOf(schema.IndexOf(name)),
          .without_zeros = without_zeros};
}

// Profiles the columns of numbers. One that starts at 0 is profiled without its zeros too.
absl::StatusOr<ColumnProfiles> ProfileNumbers(Cluster& cluster, const ResidentDataset& dataset,
                                              std::span<const std::string> names,
                                              const std::string& weights, int sampled) {
  const Schema& schema = *dataset.schema();
  FitPlan plan;
  plan.columns.weights = weights;
  for (const std::string& name : names) {
    const v1::Column& column = schema.Column(name);
    if (column.has_first_text() || column.has_first_infinite() || !column.has_least()) continue;
    plan.uses.insert(UseOf(name, schema));
    if (ParseNumber(column.least().text()) == 0)
      plan.uses.insert(UseOf(name, schema, /*without_zeros=*/true));
  }
  ColumnProfiles profiles;
  EMFOLD_RETURN_IF_ERROR(
      RunProfile(cluster, dataset, plan, /*distinct_rows=*/0, sampled, profiles).status());
  return profiles;
}

void SetWeights(const ColumnProfiles& profiles, const Schema& schema, AutoColumn& column) {
  const auto all = profiles.find(UseOf(column.name, schema));
  const auto nonzero = profiles.find(UseOf(column.name, schema, /*without_zeros=*/true));
  column.weight = all == profiles.end() ? 0 : all->second.weight;
  column.weight_of_zeros = nonzero == profiles.end() ? 0 : column.weight - nonzero->second.weight;
}

bool VariesInGroups(const v1::Column& column) {
  return column.has_list() || column.has_first_varying();
}

std::string ReasonToLeaveOut(const ColumnFacts& facts, const ColumnRequest& request,
                             const Schema& schema) {
  const v1::Column& column = facts.column();
  if (request.describes_cells_of_lists && !column.has_list())
    return "not a list of steps; to make the rows steps, add --group-by or --one-sequence";
  std::string reason = ReasonToRefuse(facts);
  if (!reason.empty() || request.named.contains(column.name())) return reason;
  reason = ReasonToSuspect(facts);
  if (!reason.empty() && facts.summary != nullptr) reason += ", unless auto(...) names them";
  if (reason.empty() && schema.is_grouped() && !VariesInGroups(column))
    reason = "the same in all the steps of a sequence";
  return reason;
}

}  // namespace

absl::StatusOr<ChosenColumns> ChooseColumns(Cluster& cluster, const ResidentDataset& dataset,
                                            const ColumnRequest& request) {
  const Schema& schema = *dataset.schema();
  EMFOLD_ASSIGN_OR_RETURN(
      const ColumnProfiles profiles,
      ProfileNumbers(cluster, dataset, request.names, request.weights, kMaxSampledColumns));
  ChosenColumns choice;
  std::map<std::string, std::vector<std::string>> left_out;
  for (const std::string& name : request.names) {
    const ColumnUse use = UseOf(name, schema);
    const auto profile = profiles.find(use);
    const ColumnFacts facts = {
        .info = &schema.InfoOf(name),
        .summary = profile == profiles.end() ? nullptr : &profile->second.summary,
        .is_weighted = !request.weights.empty()};
    if (const std::string reason = ReasonToLeaveOut(facts, request, schema); !reason.empty()) {
      left_out[reason].push_back(name);
      continue;
    }
    AutoColumn& column = choice.columns.emplace_back(
        AllowFamilies(facts, facts.column().has_list() && !request.describes_cells_of_lists));
    column.name = name;
    column.level = use.level;
    SetWeights(profiles, schema, column);
  }
  for (const auto& [reason, names] : left_out)
    choice.notes.push_back(absl::StrCat("auto left out ", QuotedList(names), ": ", reason));
  if (choice.columns.empty()) {
    return BadInput("no column can be modelled (", absl::StrJoin(choice.notes, "; "),
                    "); name a model with --model");
  }
  return choice;
}

absl::Status WeighColumns(Cluster& cluster, const ResidentDataset& subset,
                          const std::string& weights, std::span<AutoColumn> columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const AutoColumn& column : columns) names.push_back(column.name);
  EMFOLD_ASSIGN_OR_RETURN(const ColumnProfiles profiles,
                          ProfileNumbers(cluster, subset, names, weights, /*sampled=*/0));
  for (AutoColumn& column : columns) SetWeights(profiles, *subset.schema(), column);
  return absl::OkStatus();
}

}  // namespace emfold
