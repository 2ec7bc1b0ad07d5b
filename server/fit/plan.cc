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

// Builds the model with all the schema's labels, only to see what that refuses.
absl::Status CheckAgainstSchema(v1::ModelSpec spec, const Schema& schema, bool is_weighted) {
  // Some labels may be only in rows of weight 0, so values that depend on them are checked later.
  ForEachNode(spec, [is_weighted](v1::ModelSpec& node) {
    if (!is_weighted || !FamilyOf(node).reads_labels) return;
    node.clear_parameters();
    node.clear_fixed();
  });
  const auto labels_of = [&](const std::string& name) -> absl::StatusOr<std::vector<std::string>> {
    EMFOLD_ASSIGN_OR_RETURN(const int column, schema.FindLabels(name, "categorical"));
    const auto& labels = schema[column].labels();
    if (labels.empty()) return EveryCellMissing(name);
    return std::vector(labels.begin(), labels.end());
  };
  EMFOLD_RETURN_IF_ERROR(AddCategories(labels_of, spec));
  EMFOLD_ASSIGN_OR_RETURN(const auto model, Model::Build(std::move(spec)));
  for (const Input& input : model->inputs()) {
    EMFOLD_ASSIGN_OR_RETURN(const int column, schema.Find(input.column));
    if (schema[column].column().missing_cells() == schema.rows()) {
      return EveryCellMissing(input.column);
    }
  }
  return BoundModel::Check(*model, schema);
}

}  // namespace

absl::StatusOr<FitPlan> PlanFit(const v1::SubmitFitRequest& request, const Schema& schema,
                                const v1::ModelSpec* init_from) {
  FitPlan plan = {.weights = request.weight_column()};
  EMFOLD_ASSIGN_OR_RETURN(plan.options, ReadOptions(request.options()));
  EMFOLD_RETURN_IF_ERROR(RowWeights::Check(schema, plan.weights));

  // A column with no name is the row index that R and pandas write.
  std::vector<std::string> candidates = schema.Names();
  std::erase_if(candidates,
                [&](const std::string& name) { return name.empty() || name == plan.weights; });
  EMFOLD_ASSIGN_OR_RETURN(plan.spec, RequestedSpec(request, init_from));
  EMFOLD_ASSIGN_OR_RETURN(plan.spec, Expand(std::move(plan.spec), candidates));
  if (init_from != nullptr) EMFOLD_RETURN_IF_ERROR(AdoptValues(*init_from, plan.spec));
  EMFOLD_RETURN_IF_ERROR(CheckAgainstSchema(plan.spec, schema, !plan.weights.empty()));
  return plan;
}

}  // namespace emfold
