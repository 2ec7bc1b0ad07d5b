#include "server/fit/plan/data_checks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/cluster/model_session.h"
#include "server/fit/plan/profile.h"
#include "server/fit/plan/unused_levels.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/estep/covariates.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/language/categories.h"
#include "worker/model/language/noise_component.h"
#include "worker/model/math/angles.h"
#include "worker/model/math/rounding.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/walk.h"
#include "worker/model/results/score_warnings.h"

namespace emfold {
namespace {

bool HasEveryValue(const v1::ModelSpec& spec) {
  const auto is_given = [&](const ParameterInfo& info) {
    return info.is_summary() || FindParameter(spec, info.name) != nullptr;
  };
  return std::ranges::all_of(ParametersOf(spec), is_given) &&
         std::ranges::all_of(spec.children(), HasEveryValue);
}

// How many distinct rows are needed to start a model.
int RowsNeeded(const v1::ModelSpec& spec) {
  if (HasEveryValue(spec)) return 0;
  return FamilyOf(spec).kind == Family::Kind::kChoice && !FamilyOf(spec).has_steps()
             ? RealChildren(spec)
             : 0;
}

absl::Status CheckColumn(const ColumnUse& use, const Profile::Column& column) {
  if (column.weight == 0 && !use.without_zeros) return EveryCellMissing(use.column);
  // Leaves room to square, floor and sum without overflow or underflow.
  const double variance = column.summary.variance;
  if (use.as_labels || column.summary.is_constant || (variance > 1e-200 && variance < 1e200)) {
    return absl::OkStatus();
  }
  return BadInput("the values in column ", Quoted(use.column), " are too ",
                  variance < 1 ? "close together" : "far apart",
                  " to compute with: their standard deviation must lie between 1e-100 and 1e100; "
                  "rescale the column, or declare a placeholder with --missing");
}

// Checks the angles against a profile. That leaves out rows of weight 0, which may hold anything.
absl::Status CheckProfiledAngles(const Model& model, const Schema& schema,
                                 const ColumnProfiles& columns) {
  const auto is_beyond_radians = [&columns](const Input& input) {
    if (!ReadsRadians(input)) return false;
    const Profile::Column& column = columns.at(input.use);
    return std::max(-column.least, column.greatest) > kMaxRadians;
  };
  return std::ranges::any_of(model.inputs(), is_beyond_radians) ? CheckAngles(model, schema)
                                                                : absl::OkStatus();
}

// With every cell a limit on the same side, the likelihood has no maximum.
absl::Status CheckCensoring(const Model& model, const DataSummary& data) {
  for (int j = 0; const Input& input : model.inputs()) {
    const ColumnSummary& codes = data.inputs[j++];
    if (input.covariate.kind != Covariate::Kind::kCensoring || !codes.is_constant ||
        std::abs(codes.mean) != 1) {
      continue;
    }
    return BadInput("every cell of column ", Quoted(input.spec->columns(0).name()),
                    " is censored, because ", Quoted(input.use.column), " is always ",
                    FormatNumber(codes.mean),
                    ", so there is nothing to estimate from; write 0 there for an exact value");
  }
  return absl::OkStatus();
}

std::vector<std::string> WarnOfConstants(const Model& model, const DataSummary& data) {
  std::set<std::string> constant;
  for (int j = 0; const Input& input : model.inputs()) {
    const ColumnSummary& column = data.inputs[j++];
    // Whether a label is there, and how often, can still tell components apart.
    const bool may_inform = input.use.as_labels && (input.use.level > 0 || column.has_missing);
    if (column.is_constant && !may_inform && !input.use.as_lengths && !input.is_predictor)
      constant.insert(input.use.column);
  }
  const std::vector<std::string> names(constant.begin(), constant.end());
  if (names.empty()) return {};
  const bool one = names.size() == 1;
  return {absl::StrCat(one ? "column " : "columns ", QuotedList(names), one ? " is" : " are",
                       " constant: that tells no components apart, and a variance there is only a "
                       "floor; leave ",
                       one ? "it" : "them", " out")};
}

// Warns of a key that only one node has, which is allowed but seldom what was meant.
void WarnOfSpec(const Model& model, std::vector<std::string>& warnings) {
  for (const UnitGroup& group : model.groups()) {
    const std::string& key = model.units()[group.units[0]].spec->key();
    if (group.units.size() > 1 || key.empty() || key.starts_with('#')) continue;
    warnings.push_back(absl::StrCat("no other node has the key ",
                                    Quoted(key.substr(0, key.find_first_of("[/"))),
                                    " in the same place, so it shares nothing; to share across the "
                                    "copies of a count, use tie"));
    break;
  }
}

// Makes the models of a group's length zero-truncated, because a group with no rows is never seen.
// Lists can be empty, so the sequences inside a group are left alone.
void TruncateLengthsOfGroups(v1::ModelSpec& spec) {
  const Family& family = FamilyOf(spec);
  if (!family.has_steps()) {
    for (v1::ModelSpec& child : *spec.mutable_children()) TruncateLengthsOfGroups(child);
  } else if (ChildrenOfColumns(spec) < spec.children_size()) {
    ForEachNode(*spec.mutable_children(1), [](v1::ModelSpec& node) {
      if (node.children().empty()) node.mutable_options()->insert({kZeroTruncatedSetting, "true"});
    });
  }
}

// The labels in the rows of positive weight.
LabelSource LabelsIn(const ColumnProfiles& columns, const Schema& schema) {
  return [&columns, &schema](const std::string& name) {
    const ColumnInfo& info = schema.InfoOf(name);
    std::vector<std::string> labels;
    for (auto each = columns.lower_bound({.column = name});
         each != columns.end() && each->first.column == name; ++each) {
      for (const int code : each->second.codes) labels.push_back(info.labels(code - 1));
    }
    return labels;
  };
}

// Sets the noise's ranges that are not yet known to those of the rows of positive weight.
void AddRangesIn(const ColumnProfiles& columns, v1::ModelSpec& spec) {
  const auto range_of = [&columns](const std::string& name, bool without_zeros) {
    const auto found = std::ranges::find_if(columns, [&](const auto& entry) {
      const ColumnUse& use = entry.first;
      return use.column == name && !use.as_labels && !use.as_lengths &&
             use.without_zeros == without_zeros;
    });
    if (found == columns.end()) return ColumnRange();
    return ColumnRange{.least = found->second.least, .greatest = found->second.greatest};
  };
  AddNoiseRanges(range_of, spec);
}

// A model that is to be fitted takes its factors' levels from this data, whatever it started from.
// An hmm also gets those of the rows that are held out, since it cannot pass over a step.
absl::Status TakeLevelsToFit(const ColumnProfiles& columns, const Schema& schema,
                             const FitPlan& plan, v1::ModelSpec& spec) {
  EMFOLD_RETURN_IF_ERROR(TakeLevels(LabelsIn(columns, schema), /*keeps_listed=*/false, spec));
  if (plan.options.validation_fraction == 0) return absl::OkStatus();
  const auto all_labels = [&schema](const std::string& name) {
    const auto& labels = schema.InfoOf(name).labels();
    return std::vector(labels.begin(), labels.end());
  };
  absl::Status status;
  ForEachNode(spec, [&](v1::ModelSpec& node) {
    if (FamilyOf(node).has_steps() && HasFactors(node))
      status.Update(TakeLevels(all_labels, /*keeps_listed=*/false, node));
  });
  return status;
}

absl::StatusOr<CheckedFit> Build(CountChoice choice, const ResidentDataset& dataset,
                                 const FitPlan& plan, const Profile& profile,
                                 const ColumnProfiles& columns) {
  const LabelSource labels_of = LabelsIn(columns, *dataset.schema());
  v1::ModelSpec& spec = choice.spec;
  EMFOLD_RETURN_IF_ERROR(AddCategories(labels_of, spec));
  AddRangesIn(columns, spec);
  if (plan.label_use) {
    if (columns.at(*plan.label_use).weight == 0) return NoLabels(plan.columns.labels);
    EMFOLD_RETURN_IF_ERROR(NameComponents(labels_of, plan.columns.labels, spec));
  }
  const WeightKind weights = ClassifyWeights(
      dataset.is_folded() ? v1::FitOptions::WEIGHT_KIND_FREQUENCY : plan.options.weight_kind,
      profile);
  CheckedFit fit = {.counts = choice.counts,
                    .data = {.observations = profile.observations,
                             .weight = profile.weight,
                             .least_weight = dataset.is_folded() ? 1 : profile.least_weight,
                             .weight_of_rows = std::max(profile.weight_of_rows, profile.weight),
                             .unit_weight = weights.unit_weight},
                    .weights = weights,
                    .text = choice.text,
                    .structure = choice.structure};
  EMFOLD_ASSIGN_OR_RETURN(fit.model, Model::Build(std::move(spec)));
  EMFOLD_RETURN_IF_ERROR(CheckProfiledAngles(*fit.model, *dataset.schema(), columns));
  for (const Input& input : fit.model->inputs()) {
    ColumnSummary& summary = fit.data.inputs.emplace_back(columns.at(input.use).summary);
    // A column with one category is constant, even if that category has several spellings.
    summary.is_constant = summary.is_constant || input.categories().size() == 1;
    summary.is_empty = columns.at(input.use).weight == 0;
    summary.has_missing = dataset.schema()->Column(input.use.column).missing_cells() > 0;
  }
  // Only a lone column may have exact levels. Beside other columns, they would decide every row's
  // component by themselves.
  if (plan.uses.size() == 1 && fit.model->lags() == 0 &&
      AreExactLevels(fit.data.inputs[0].sample)) {
    for (ColumnSummary& summary : fit.data.inputs) {
      summary.has_exact_levels = true;
      summary.resolution = 0;
    }
  }
  fit.warnings = WarnOfConstants(*fit.model, fit.data);
  WarnOfSpec(*fit.model, fit.warnings);
  fit.left_out = profile.left_out;
  if (const int lags = fit.model->lags(); lags > 0 && profile.short_sequences > 0) {
    fit.warnings.push_back(absl::StrCat("lags=", lags, " leaves no step to fit in ",
                                        Counted(profile.short_sequences, "sequence"),
                                        ", because a sequence's first steps are only predictors"));
  }
  std::ranges::move(WarnOfMissingPredictors(*fit.model, *dataset.schema()),
                    std::back_inserter(fit.warnings));
  return fit;
}

// Build, with the changes and the checks that only a model to be estimated needs.
absl::StatusOr<CheckedFit> BuildToFit(CountChoice choice, const ResidentDataset& dataset,
                                      const FitPlan& plan, const Profile& profile,
                                      const ColumnProfiles& columns) {
  const bool estimates = plan.options.max_iterations > 0;
  if (dataset.schema()->is_grouped()) TruncateLengthsOfGroups(choice.spec);
  if (estimates) {
    EMFOLD_RETURN_IF_ERROR(TakeLevelsToFit(columns, *dataset.schema(), plan, choice.spec));
    ClearNoiseRanges(choice.spec);
  }
  EMFOLD_ASSIGN_OR_RETURN(CheckedFit fit,
                          Build(std::move(choice), dataset, plan, profile, columns));
  if (estimates) EMFOLD_RETURN_IF_ERROR(CheckCensoring(*fit.model, fit.data));
  return fit;
}

}  // namespace

const CheckedFit& LargestFit(std::span<const CheckedFit> fits) {
  const CheckedFit* largest = fits.data();
  for (const CheckedFit& fit : fits) {
    if (fit.model->sizes().parameters >= largest->model->sizes().parameters) largest = &fit;
  }
  return *largest;
}

absl::StatusOr<std::vector<CheckedFit>> CheckData(Cluster& cluster, const ResidentDataset& dataset,
                                                  const FitPlan& plan, ProfileCache* cache) {
  std::vector<int> rows_needed;
  rows_needed.reserve(plan.choices.size());
  for (const CountChoice& choice : plan.choices) rows_needed.push_back(RowsNeeded(choice.spec));
  ColumnProfiles columns;
  EMFOLD_ASSIGN_OR_RETURN(const Profile profile,
                          RunProfile(cluster, dataset, plan, std::ranges::max(rows_needed),
                                     kMaxSampledColumns, columns, cache));
  for (const ColumnUse& use : plan.uses) EMFOLD_RETURN_IF_ERROR(CheckColumn(use, columns.at(use)));
  std::vector<CheckedFit> fits;
  const auto build_all = [&]() -> absl::Status {
    for (size_t i = 0; i < plan.choices.size(); ++i) {
      if (rows_needed[i] > profile.distinct_rows) continue;
      EMFOLD_ASSIGN_OR_RETURN(fits.emplace_back(),
                              BuildToFit(plan.choices[i], dataset, plan, profile, columns));
      fits.back().choice = i;
    }
    return absl::OkStatus();
  };
  EMFOLD_RETURN_IF_ERROR(cluster.ComputeInSlices(build_all));
  for (CheckedFit& fit : fits) {
    EMFOLD_ASSIGN_OR_RETURN(std::optional<v1::ModelSpec> spec,
                            WithoutUnusedLevels(cluster, dataset, plan, fit));
    const auto build_again = [&]() -> absl::Status {
      CountChoice choice = {.counts = fit.counts,
                            .spec = *std::move(spec),
                            .text = fit.text,
                            .structure = fit.structure};
      const size_t position = fit.choice;
      EMFOLD_ASSIGN_OR_RETURN(fit, Build(std::move(choice), dataset, plan, profile, columns));
      fit.choice = position;
      return absl::OkStatus();
    };
    if (spec) EMFOLD_RETURN_IF_ERROR(cluster.ComputeInSlices(build_again));
  }
  if (!fits.empty()) return fits;
  return BadInput("the data has ",
                  Counted(profile.distinct_rows,
                          dataset.schema()->is_grouped() ? "distinct sequence" : "distinct row"),
                  ", fewer than the mixture's ", std::ranges::min(rows_needed),
                  " components; use at most ", profile.distinct_rows);
}

absl::StatusOr<CheckedFit> CheckBatch(Cluster& cluster, const ResidentDataset& batch,
                                      const FitPlan& plan, const v1::ModelSpec& fitted) {
  ColumnProfiles columns;
  EMFOLD_ASSIGN_OR_RETURN(
      const Profile profile,
      RunProfile(cluster, batch, plan, /*distinct_rows=*/0, kMaxSampledColumns, columns));
  for (const ColumnUse& use : plan.uses) {
    if (columns.at(use).weight > 0) EMFOLD_RETURN_IF_ERROR(CheckColumn(use, columns.at(use)));
  }
  CheckedFit fit;
  EMFOLD_RETURN_IF_ERROR(cluster.ComputeInSlices([&]() -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(fit, Build({.spec = fitted}, batch, plan, profile, columns));
    return absl::OkStatus();
  }));
  return fit;
}

absl::Status CheckWeightedAngles(Cluster& cluster, const ResidentDataset& dataset,
                                 const Model& model, const std::string& weights) {
  if (CheckAngles(model, *dataset.schema()).ok()) return absl::OkStatus();
  FitPlan plan = {.columns = {.weights = weights}};
  for (const Input& input : model.inputs()) {
    if (ReadsRadians(input)) plan.uses.insert(input.use);
  }
  ColumnProfiles columns;
  EMFOLD_RETURN_IF_ERROR(
      RunProfile(cluster, dataset, plan, /*distinct_rows=*/0, /*sampled=*/0, columns).status());
  return CheckProfiledAngles(model, *dataset.schema(), columns);
}

absl::Status CheckHeldOut(Cluster& cluster, const ResidentDataset& held_out,
                          const Distribution& fitted, const std::string& weights,
                          v1::FitResult& result) {
  const Model& model = *fitted.model();
  EMFOLD_RETURN_IF_ERROR(
      InContext("held-out data", CheckWeightedAngles(cluster, held_out, model, weights)));
  for (const std::string& warning : WarnOfMissingPredictors(model, *held_out.schema())) {
    if (std::ranges::count(result.warnings(), warning) == 0)
      result.add_warnings(absl::StrCat("held-out data: ", warning));
  }
  const std::vector<std::string> columns = ColumnsWithUnseenLabels(model, *held_out.schema());
  if (columns.empty()) return absl::OkStatus();
  EMFOLD_ASSIGN_OR_RETURN(const auto session, ModelSession::Open(cluster, held_out, fitted.model(),
                                                                 {.weights = weights}));
  Round round;
  session->Score(round, fitted.parameters(), /*with_entropy=*/false, [&](const auto& scores) {
    if (scores[0].unseen_rows > 0) {
      result.add_warnings(absl::StrCat(
          "in ", Counted(scores[0].unseen_rows, "held-out observation"), ", a category of ",
          QuotedList(columns), " is unknown to the model, and scores as the rarest known one"));
    }
    return absl::OkStatus();
  });
  return round.Run(cluster);
}

absl::Status NoLabels(const std::string& column) {
  return BadInput("--labels: no row has a label in column ", Quoted(column),
                  "; label some, or leave the flag out");
}

absl::Status EveryCellMissing(const std::string& column) {
  return BadInput("every cell of column ", Quoted(column),
                  " is missing; leave it out of the model");
}

}  // namespace emfold
