#include "server/fit/plan.h"

#include <cmath>
#include <utility>
#include <vector>

#include "proto/support/status.h"
#include "proto/support/text.h"
#include "server/fit/data_checks.h"
#include "worker/model/bound_model.h"
#include "worker/model/language/categories.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/init_from.h"
#include "worker/model/language/parser.h"
#include "worker/model/language/walk.h"
#include "worker/model/registry.h"
#include "worker/model/suitability.h"

namespace emfold {
namespace {

absl::StatusOr<SearchOptions> ReadOptions(const v1::FitOptions& given) {
  SearchOptions options = {.seed = given.seed(), .init = given.init()};
  if (given.has_restarts()) options.restarts = given.restarts();
  if (given.has_max_iterations()) options.max_iterations = given.max_iterations();
  if (given.has_tolerance()) options.tolerance = given.tolerance();
  if (options.restarts < 1) return BadInput("--restarts must be 1 or more, not ", options.restarts);
  if (options.max_iterations < 0) {
    return BadInput("--max-iterations must be 0 or more, not ", options.max_iterations);
  }
  if (!std::isfinite(options.tolerance) || options.tolerance < 0) {
    return BadInput("--tolerance must be finite and 0 or more, not ",
                    FormatNumber(options.tolerance));
  }
  if (!v1::FitOptions::Init_IsValid(options.init)) {
    return BadInput("--init ", static_cast<int>(options.init), " is not a kind of start");
  }
  return options;
}

absl::StatusOr<v1::ModelSpec> RequestedSpec(const v1::SubmitFitRequest& request,
                                            const v1::ModelSpec* init_from) {
  if (request.has_spec()) return request.spec();
  if (request.has_spec_text()) return ParseSpec(request.spec_text());
  if (init_from != nullptr) return *init_from;
  return BadInput("there is no model to fit; give one, as in --model \"mixture(2, gaussian(x))\"");
}

// What a pattern may match. A column with no name is the row index that R and pandas write.
std::vector<std::string> Candidates(const Schema& schema, const JobColumns& columns) {
  const std::set<std::string> reserved = {"", columns.weights, columns.labels,
                                          schema.options().group_by(), schema.options().order_by()};
  std::vector<std::string> names = schema.Names();
  std::erase_if(names, [&](const std::string& name) { return reserved.contains(name); });
  return names;
}

// Builds the model with all the schema's labels, to see what that refuses and what it reads.
absl::Status CheckAgainstSchema(const Schema& schema, FitPlan& plan) {
  v1::ModelSpec spec = plan.spec;
  const bool is_weighted = !plan.columns.weights.empty();
  // Some labels may be only in rows of weight 0, so values that depend on them are checked later.
  ForEachNode(spec, [is_weighted](v1::ModelSpec& node) {
    if (!is_weighted || !FamilyOf(node).reads_labels) return;
    node.clear_parameters();
    node.clear_fixed();
    node.clear_priors();
  });
  const auto labels_of = [&](const std::string& name) -> absl::StatusOr<std::vector<std::string>> {
    EMFOLD_ASSIGN_OR_RETURN(const int column, schema.FindLabels(name, "labels"));
    const auto& labels = schema[column].labels();
    if (labels.empty()) return EveryCellMissing(name);
    return std::vector(labels.begin(), labels.end());
  };
  EMFOLD_RETURN_IF_ERROR(AddCategories(labels_of, spec));
  if (!plan.columns.labels.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(plan.label_use, LabelUse(spec, plan.columns.labels, schema));
    if (schema[schema.IndexOf(plan.columns.labels)].labels().empty())
      return NoLabels(plan.columns.labels);
    if (!is_weighted) EMFOLD_RETURN_IF_ERROR(NameComponents(labels_of, plan.columns.labels, spec));
  }
  EMFOLD_ASSIGN_OR_RETURN(const auto model, Model::Build(std::move(spec)));
  EMFOLD_RETURN_IF_ERROR(CheckColumns(*model, schema));
  for (const Input& input : model->inputs()) {
    const v1::Column& column = schema.Column(input.use.column);
    if (column.missing_cells() == column.cells()) return EveryCellMissing(column.name());
    plan.uses.insert(input.use);
  }
  plan.step_column = model->step_column();
  // A row of weight 0 may hold anything.
  return is_weighted ? absl::OkStatus() : CheckSupport(*model, schema);
}

}  // namespace

absl::StatusOr<FitPlan> PlanFit(const v1::SubmitFitRequest& request, const Schema& schema,
                                const v1::ModelSpec* init_from) {
  FitPlan plan = {
      .columns = {.weights = request.weight_column(), .labels = request.label_column()}};
  EMFOLD_ASSIGN_OR_RETURN(plan.options, ReadOptions(request.options()));
  EMFOLD_RETURN_IF_ERROR(RowWeights::Check(schema, plan.columns.weights));
  EMFOLD_ASSIGN_OR_RETURN(plan.spec, RequestedSpec(request, init_from));
  EMFOLD_ASSIGN_OR_RETURN(plan.spec,
                          Expand(std::move(plan.spec), Candidates(schema, plan.columns)));
  if (init_from != nullptr) EMFOLD_RETURN_IF_ERROR(AdoptValues(*init_from, plan.spec));
  EMFOLD_RETURN_IF_ERROR(CheckAgainstSchema(schema, plan));
  return plan;
}

}  // namespace emfold
