// PlanModels of plan.h: expands each choice that a spec leaves, and checks it against the schema.
#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "server/cluster/cluster.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/plan/plan.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/estep/bound_model.h"
#include "worker/model/estep/covariates.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/language/alternatives.h"
#include "worker/model/language/categories.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/hints.h"
#include "worker/model/language/init_from.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/printer.h"
#include "worker/model/language/spec_bytes.h"
#include "worker/model/language/terms.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

absl::Status CheckKindOfStart(const FitPlan& plan) {
  const bool needs_labels = plan.options.init == v1::FitOptions::INIT_CATEGORIES;
  if ((!needs_labels && plan.options.init != v1::FitOptions::INIT_QUANTILES) ||
      std::ranges::count(plan.uses, needs_labels, &ColumnUse::as_labels) > 0) {
    return absl::OkStatus();
  }
  return BadInput("--init ", needs_labels ? "categories" : "quantiles", " needs a column of ",
                  needs_labels ? "labels" : "numbers", " in the model; choose another kind");
}

// The memory that the data's labels will add to a spec. Every copy of a node keeps them as text.
int64_t BytesOfNewLabels(const v1::ModelSpec& expanded, const Schema& schema) {
  std::map<int, int64_t> bytes_of_column;
  int64_t labels = 0;
  int64_t bytes = 0;
  ForEachNode(expanded, [&](const v1::ModelSpec& node) {
    for (const v1::Predictor& predictor : node.given()) {
      const absl::StatusOr<int> source = schema.Find(predictor.column().name());
      if (source.ok() && predictor.is_factor() && schema[*source].labels_size() <= kMaxTerms)
        bytes += BytesOfLabels(schema[*source].labels());
    }
    if (node.columns().empty() || !FamilyOf(node).reads_labels) return;
    const absl::StatusOr<int> column = schema.Find(node.columns(0).name());
    if (!column.ok()) return;
    const Labels& of_column = schema[*column].labels();
    const auto [entry, is_new] = bytes_of_column.try_emplace(*column);
    if (is_new) entry->second = BytesOfLabels(of_column);
    labels += of_column.size();
    bytes += std::max<int64_t>(entry->second - BytesOfLabels(node.categories()), 0);
  });
  // A model with more is refused anyway, by an error with better advice than one about memory.
  return labels > kMaxParameters ? 0 : bytes;
}

// Some labels may be only in rows of weight 0, so values that depend on them are checked later.
void ClearValuesOfUncertainLabels(bool is_weighted, v1::ModelSpec& spec) {
  bool may_drop_rows = is_weighted;
  ForEachNode(spec, [&](const v1::ModelSpec& node) {
    may_drop_rows = may_drop_rows || (!node.children().empty() && HasPredictors(node));
  });
  ForEachNode(spec, [may_drop_rows](v1::ModelSpec& node) {
    if (!may_drop_rows || !(FamilyOf(node).reads_labels || HasFactors(node))) return;
    node.clear_parameters();
    node.clear_fixed();
    node.clear_priors();
  });
}

// Builds the model with all the schema's labels, to find its errors and the columns that it reads.
absl::Status CheckAgainstSchema(v1::ModelSpec spec, const Schema& schema, const Schema* validation,
                                FitPlan& plan) {
  const bool is_weighted = !plan.columns.weights.empty();
  ClearValuesOfUncertainLabels(is_weighted, spec);
  const auto labels_of = [&](const std::string& name) -> absl::StatusOr<std::vector<std::string>> {
    EMFOLD_ASSIGN_OR_RETURN(const int column, schema.FindLabels(name, "labels"));
    const auto& labels = schema[column].labels();
    if (labels.empty()) return EveryCellMissing(name);
    return std::vector(labels.begin(), labels.end());
  };
  if (plan.options.max_iterations > 0)
    EMFOLD_RETURN_IF_ERROR(TakeLevels(labels_of, /*keeps_listed=*/false, spec));
  EMFOLD_RETURN_IF_ERROR(AddCategories(labels_of, spec));
  if (!plan.columns.labels.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(plan.label_use, LabelUse(spec, plan.columns.labels, schema));
    if (schema.InfoOf(plan.columns.labels).labels().empty()) return NoLabels(plan.columns.labels);
    if (!is_weighted) EMFOLD_RETURN_IF_ERROR(NameComponents(labels_of, plan.columns.labels, spec));
  }
  EMFOLD_ASSIGN_OR_RETURN(const auto model, Model::Build(std::move(spec)));
  EMFOLD_RETURN_IF_ERROR(CheckColumns(*model, schema));
  for (const Input& input : model->inputs()) {
    const v1::Column& column = schema.Column(input.use.column);
    if (column.missing_cells() == column.cells()) return EveryCellMissing(column.name());
    if (!input.is_predictor) EMFOLD_RETURN_IF_ERROR(CheckForMistakenFamily(*input.family, column));
    plan.uses.insert(input.use);
  }
  if (validation != nullptr)
    EMFOLD_RETURN_IF_ERROR(InContext("--validation", CheckColumns(*model, *validation)));
  plan.step_column = model->step_column();
  plan.describes_gaps = DescribesGaps(*model);
  plan.exclusions = ExclusionsOf(*model);
  // A row of weight 0 may hold anything.
  return is_weighted ? absl::OkStatus() : CheckSupport(*model, schema);
}

absl::Status CheckOptionsSuitChoices(const FitPlan& plan) {
  const auto differs_in_more_than_counts = [](const CountChoice& choice) {
    return choice.structure > 0 || choice.counts.empty();
  };
  if (plan.options.select == v1::FitOptions::CRITERION_BLRT && plan.chooses_structure &&
      std::ranges::any_of(plan.choices, differs_in_more_than_counts)) {
    return BadInput(
        "--select blrt tests one number of components against the next, but this model leaves "
        "more than that to choose; choose the rest with --select bic, and then test that model "
        "with a range of counts");
  }
  return CheckKindOfStart(plan);
}

// Adds choices to a plan, and claims their memory as it goes.
class ChoicePlanner {
 public:
  ChoicePlanner(const Schema& schema, const Schema* validation, FitPlan& plan,
                const RoomForPlan& make_room, Cluster* cluster)
      : schema_(schema),
        validation_(validation),
        plan_(plan),
        make_room_(make_room),
        cluster_(cluster),
        columns_(ModelledColumns(schema, plan.columns)) {
    plan.choices.clear();
    plan.uses.clear();
  }

  absl::Status Grow(int64_t more) {
    bytes_ += more;
    return make_room_ ? make_room_(bytes_) : absl::OkStatus();
  }

  absl::Status Add(CountChoice choice) {
    // Only a claim of memory and the cluster need the size, and it takes a while to find.
    const bool needs_size = make_room_ != nullptr || cluster_ != nullptr;
    if (needs_size) {
      EMFOLD_ASSIGN_OR_RETURN(const int64_t of_nodes, BytesToExpand(choice.spec, columns_));
      EMFOLD_RETURN_IF_ERROR(Grow(of_nodes + std::ssize(choice.text)));
    }
    const auto expand = [&]() -> absl::Status {
      EMFOLD_ASSIGN_OR_RETURN(choice.spec, Expand(std::move(choice.spec), columns_));
      return MarkFactors(schema_, choice.spec);
    };
    EMFOLD_RETURN_IF_ERROR(Compute(expand));
    const bool is_first = plan_.choices.empty();
    const v1::ModelSpec& spec = plan_.choices.emplace_back(std::move(choice)).spec;
    if (!needs_size) return absl::OkStatus();
    return Grow(BytesOfNewLabels(spec, schema_) +
                (is_first ? BytesToSortLabels(spec, schema_) : 0));
  }

  // Gives the choice that was added last any values of `init_from`, and checks it.
  absl::Status CheckLast(const v1::ModelSpec* init_from) {
    return Compute([&]() -> absl::Status {
      v1::ModelSpec& spec = plan_.choices.back().spec;
      if (init_from != nullptr) EMFOLD_RETURN_IF_ERROR(AdoptValues(*init_from, spec));
      return CheckAgainstSchema(spec, schema_, validation_, plan_);
    });
  }

 private:
  absl::Status Compute(Cluster::Work work) const {
    if (cluster_ == nullptr) return work();
    return cluster_->Compute(bytes_ / int64_t{sizeof(double)}, work);
  }

  const Schema& schema_;
  const Schema* validation_;
  FitPlan& plan_;
  const RoomForPlan& make_room_;
  Cluster* cluster_;
  std::vector<std::string> columns_;
  int64_t bytes_ = 0;
};

}  // namespace

absl::Status PlanModels(const v1::ModelSpec& spec, const Schema& schema,
                        const v1::ModelSpec* init_from, const Schema* validation, FitPlan& plan,
                        const RoomForPlan& make_room, Cluster* cluster) {
  ChoicePlanner planner(schema, validation, plan, make_room, cluster);
  // The values of --init-from are held twice, in the plan and in its model.
  const int64_t of_values = init_from == nullptr ? 0 : 2 * BytesOfSpec(*init_from);
  EMFOLD_RETURN_IF_ERROR(planner.Grow(std::max(BytesOfSpec(spec), of_values)));
  EMFOLD_ASSIGN_OR_RETURN(std::vector<CountChoice> choices, ChooseCounts(spec));
  plan.chooses_structure = HasAlternatives(spec);
  if (init_from != nullptr && choices.size() > 1) {
    return BadInput("--init-from starts one model, but this one has ",
                    plan.chooses_structure
                        ? "several to choose from; give one value for each choice"
                        : "a range of counts; give the count");
  }
  for (CountChoice& choice : choices) {
    EMFOLD_RETURN_IF_ERROR(planner.Add(std::move(choice)));
    EMFOLD_RETURN_IF_ERROR(planner.CheckLast(init_from));
  }
  return CheckOptionsSuitChoices(plan);
}

absl::Status PlanModels(std::span<const v1::ModelSpec> specs, const Schema& schema,
                        const Schema* validation, FitPlan& plan, const RoomForPlan& make_room,
                        Cluster* cluster) {
  ChoicePlanner planner(schema, validation, plan, make_room, cluster);
  plan.chooses_structure = true;
  int structures = 0;
  for (const v1::ModelSpec& spec : specs) {
    EMFOLD_ASSIGN_OR_RETURN(std::vector<CountChoice> choices, ChooseCounts(spec));
    const std::vector<int> largest_counts = choices.back().counts;
    const int first_structure = structures;
    for (CountChoice& choice : choices) {
      if (choice.text.empty()) choice.text = PrintSpec(choice.spec);
      choice.structure += first_structure;
      structures = std::max(structures, choice.structure + 1);
      const bool is_largest = choice.counts == largest_counts;
      EMFOLD_RETURN_IF_ERROR(planner.Add(std::move(choice)));
      if (is_largest) EMFOLD_RETURN_IF_ERROR(planner.CheckLast(nullptr));
    }
  }
  return CheckOptionsSuitChoices(plan);
}

}  // namespace emfold
