#include "server/fit/plan/plan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/cluster/cluster.h"
#include "server/fit/plan/data_checks.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/estep/bound_model.h"
#include "worker/model/estep/covariates.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/language/categories.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/hints.h"
#include "worker/model/language/init_from.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/parser.h"
#include "worker/model/language/spec_bytes.h"
#include "worker/model/language/summary.h"
#include "worker/model/language/terms.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

absl::StatusOr<SearchOptions> ReadOptions(const v1::FitOptions& given) {
  SearchOptions options = {.seed = given.seed(),
                           .restarts = given.restarts(),
                           .init = given.init(),
                           .accelerates = !given.no_acceleration(),
                           .weight_kind = given.weight_kind()};
  if (given.has_max_iterations()) options.max_iterations = given.max_iterations();
  if (given.has_tolerance()) options.tolerance = given.tolerance();
  if (given.has_restarts() && options.restarts < 1)
    return BadInput("--restarts must be 1 or more, not ", options.restarts);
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
  if (!v1::FitOptions::WeightKind_IsValid(options.weight_kind))
    return BadInput("--weight-kind ", static_cast<int>(options.weight_kind), " is not a kind");
  if (given.has_init_fraction()) options.init_fraction = given.init_fraction();
  if (std::isnan(options.init_fraction) || options.init_fraction <= 0 ||
      options.init_fraction > 1) {
    return BadInput("--init-fraction must be above 0 and at most 1, not ",
                    FormatNumber(options.init_fraction));
  }
  return options;
}

absl::Status ReadValidation(const v1::FitOptions& given, bool has_dataset, SearchOptions& options) {
  if (!v1::FitOptions::Criterion_IsValid(given.select()))
    return BadInput("--select ", static_cast<int>(given.select()), " is not a criterion");
  options.select = given.select();
  options.validation_fraction = given.validation_fraction();
  if (!given.has_validation_fraction()) {
    const bool lacks_data = options.select == v1::FitOptions::CRITERION_VALIDATION && !has_dataset;
    return lacks_data ? BadInput(
                            "--select validation needs held-out data; add --validation FILE or "
                            "--validation-fraction 0.2")
                      : absl::OkStatus();
  }
  if (has_dataset)
    return BadInput("--validation and --validation-fraction exclude each other; give one");
  if (options.validation_fraction > 0 && options.validation_fraction < 1) return absl::OkStatus();
  return BadInput("--validation-fraction must be above 0 and below 1, not ",
                  FormatNumber(options.validation_fraction));
}

absl::Status ReadBatches(const v1::FitOptions& given, SearchOptions& options) {
  if (!given.has_batch_size())
    return given.has_epochs() ? BadInput("--epochs belongs to --batch-size; add that")
                              : absl::OkStatus();
  options.batch_size =
      std::min<int64_t>(given.batch_size(), std::numeric_limits<int64_t>::max() / 2);
  if (given.has_epochs()) options.epochs = given.epochs();
  if (options.batch_size < 1)
    return BadInput("--batch-size must be 1 or more, not ", options.batch_size);
  if (options.epochs < 1) return BadInput("--epochs must be 1 or more, not ", options.epochs);
  if (given.has_max_iterations()) options.max_batches = given.max_iterations();
  return options.accelerates
             ? absl::OkStatus()
             : BadInput("--batch-size and --no-acceleration exclude each other; give one");
}

absl::Status ReadErrorOptions(const v1::FitOptions& given, bool has_validation_dataset,
                              SearchOptions& options) {
  constexpr int kMaxReplicates = 100'000;
  if (given.has_level()) options.level = given.level();
  if (given.has_replicates()) options.replicates = given.replicates();
  if (std::isnan(options.level) || options.level <= 0 || options.level >= 1) {
    return BadInput("--level must be between 0 and 1, such as 0.9, not ",
                    FormatNumber(options.level));
  }
  if (options.replicates < 2 || options.replicates > kMaxReplicates)
    return BadInput("--replicates must be from 2 to ", kMaxReplicates, ", not ",
                    options.replicates);
  if (given.has_replicates() && given.standard_errors() != v1::Uncertainty::METHOD_BOOTSTRAP &&
      given.select() != v1::FitOptions::CRITERION_BLRT) {
    return BadInput(
        "--replicates belongs to a bootstrap; add --standard-errors bootstrap or --select blrt");
  }
  if (!given.has_standard_errors()) return absl::OkStatus();
  if (!v1::Uncertainty::Method_IsValid(given.standard_errors())) {
    return BadInput("--standard-errors ", static_cast<int>(given.standard_errors()),
                    " is not a method");
  }
  options.standard_errors = given.standard_errors();
  if (has_validation_dataset || given.has_validation_fraction()) {
    return BadInput(
        "held-out data stops EM short of the maximum, where no honest standard errors exist; "
        "choose the model first, and then fit it with --standard-errors and no held-out data");
  }
  if (!given.has_batch_size()) return absl::OkStatus();
  return BadInput(
      "--batch-size ends short of the maximum, where no honest standard errors exist; leave it "
      "out, or give its result to --init-from in a fit with --standard-errors");
}

bool AsksForAuto(const v1::SubmitFitRequest& request) {
  if (request.has_spec()) return request.spec().family() == "auto";
  return request.has_spec_text() ? absl::StripAsciiWhitespace(request.spec_text()) == "auto"
                                 : request.init_from().empty();
}

absl::StatusOr<v1::ModelSpec> RequestedSpec(const v1::SubmitFitRequest& request,
                                            const v1::ModelSpec* init_from) {
  if (request.has_spec_text()) return ParseSpec(request.spec_text());
  return request.has_spec() || init_from == nullptr ? request.spec() : *init_from;
}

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

}  // namespace

std::vector<std::string> ModelledColumns(const Schema& schema, const JobColumns& columns) {
  std::set<int> reserved;
  for (const std::string& name : {columns.weights, columns.labels, schema.options().group_by(),
                                  schema.options().order_by()}) {
    if (!name.empty()) reserved.insert(schema.Find(name).value_or(-1));
  }
  std::vector<std::string> names;
  for (int j = 0; j < schema.size(); ++j) {
    const v1::Column& column = schema[j].column();
    if (!reserved.contains(j) && !column.unnamed() && !column.name().empty())
      names.push_back(column.name());
  }
  return names;
}

absl::Status PlanModels(const v1::ModelSpec& spec, const Schema& schema,
                        const v1::ModelSpec* init_from, const Schema* validation, FitPlan& plan,
                        const RoomForPlan& make_room, Cluster* cluster) {
  int64_t bytes = 0;
  const auto grow = [&](int64_t more) {
    bytes += more;
    return make_room ? make_room(bytes) : absl::OkStatus();
  };
  const auto compute = [&](Cluster::Work work) {
    return cluster == nullptr ? work() : cluster->Compute(bytes / int64_t{sizeof(double)}, work);
  };
  // The values of --init-from are held twice, in the plan and in its model.
  EMFOLD_RETURN_IF_ERROR(
      grow(std::max(BytesOfSpec(spec), init_from == nullptr ? 0 : 2 * BytesOfSpec(*init_from))));
  EMFOLD_ASSIGN_OR_RETURN(plan.choices, ChooseCounts(spec));
  if (init_from != nullptr && plan.choices.size() > 1)
    return BadInput(
        "--init-from starts one model, but this one has a range of counts; give the count");
  const std::vector<std::string> columns = ModelledColumns(schema, plan.columns);
  for (CountChoice& choice : plan.choices) {
    EMFOLD_ASSIGN_OR_RETURN(const int64_t of_nodes, BytesToExpand(choice.spec, columns));
    EMFOLD_RETURN_IF_ERROR(grow(of_nodes));
    EMFOLD_RETURN_IF_ERROR(compute([&]() -> absl::Status {
      EMFOLD_ASSIGN_OR_RETURN(choice.spec, Expand(std::move(choice.spec), columns));
      return MarkFactors(schema, choice.spec);
    }));
    const bool is_first = &choice == plan.choices.data();
    EMFOLD_RETURN_IF_ERROR(grow(BytesOfNewLabels(choice.spec, schema) +
                                (is_first ? BytesToSortLabels(choice.spec, schema) : 0)));
    const auto check = [&] {
      if (init_from != nullptr) EMFOLD_RETURN_IF_ERROR(AdoptValues(*init_from, choice.spec));
      return CheckAgainstSchema(choice.spec, schema, validation, plan);
    };
    EMFOLD_RETURN_IF_ERROR(compute(check));
  }
  return CheckKindOfStart(plan);
}

absl::StatusOr<FitPlan> PlanFit(const v1::SubmitFitRequest& request, const Schema& schema,
                                const v1::ModelSpec* init_from, const Schema* validation,
                                const RoomForPlan& make_room, Cluster* cluster) {
  FitPlan plan = {.columns = {.weights = request.weight_column(), .labels = request.label_column()},
                  .summary = "auto",
                  .standard_errors_if_cheap = request.standard_errors_if_cheap()};
  EMFOLD_ASSIGN_OR_RETURN(plan.options, ReadOptions(request.options()));
  EMFOLD_RETURN_IF_ERROR(ReadValidation(request.options(), validation != nullptr, plan.options));
  EMFOLD_RETURN_IF_ERROR(ReadBatches(request.options(), plan.options));
  EMFOLD_RETURN_IF_ERROR(ReadErrorOptions(request.options(), validation != nullptr, plan.options));
  EMFOLD_RETURN_IF_ERROR(RowWeights::Check(schema, plan.columns.weights));
  if (validation != nullptr)
    EMFOLD_RETURN_IF_ERROR(
        InContext("--validation", RowWeights::Check(*validation, plan.columns.weights)));
  if (AsksForAuto(request)) {
    if (init_from == nullptr) return plan;
    return BadInput("auto chooses a model, and --init-from gives one; leave one of them out");
  }
  EMFOLD_ASSIGN_OR_RETURN(const v1::ModelSpec spec, RequestedSpec(request, init_from));
  EMFOLD_RETURN_IF_ERROR(PlanModels(spec, schema, init_from, validation, plan, make_room, cluster));
  if (request.options().select() != v1::FitOptions::CRITERION_UNSPECIFIED &&
      plan.choices[0].counts.empty()) {
    return BadInput(
        "--select chooses a number of components, but this model has no range to choose from; "
        "write one, as in mixture(1..6, ...), or leave the flag out");
  }
  plan.summary = Summarise(plan.choices.back().spec);
  if (plan.choices.size() > 1)
    absl::StrAppend(&plan.summary, " and ", plan.choices.size() - 1, " smaller");
  return plan;
}

}  // namespace emfold
