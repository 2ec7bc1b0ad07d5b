#include "server/fit/plan/plan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/columns.h"
#include "worker/model/language/parser.h"
#include "worker/model/language/printer.h"
#include "worker/model/language/summary.h"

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

absl::StatusOr<v1::ModelSpec> RequestedSpec(const v1::SubmitFitRequest& request,
                                            const v1::ModelSpec* init_from) {
  if (request.has_spec_text()) return ParseSpec(request.spec_text());
  if (request.has_spec()) return request.spec();
  if (init_from != nullptr) return *init_from;
  return ParseSpec(kAuto);
}

// An entry is a pattern only if no column has it as its name.
absl::StatusOr<std::vector<std::string>> ExcludedColumns(const v1::SubmitFitRequest& request,
                                                         const Schema& schema) {
  std::vector<std::string> excluded;
  for (const std::string& entry : request.exclude_columns()) {
    const absl::StatusOr<int> column = schema.Find(entry);
    if (column.ok()) {
      excluded.push_back(schema[*column].column().name());
      continue;
    }
    if (!absl::StrContains(entry, '*')) return InContext("--exclude", column.status());
    const auto matches = ColumnsMatching(entry, schema.Names());
    if (!matches.ok()) return InContext("--exclude", matches.status());
    excluded.insert(excluded.end(), matches->begin(), matches->end());
  }
  return excluded;
}

absl::Status PlanAutos(v1::ModelSpec spec, const Schema& schema, const Schema* validation,
                       FitPlan& plan, const RoomForPlan& make_room, Cluster* cluster) {
  constexpr size_t kBytesOfSummary = 200;
  const std::vector<std::string> columns = ModelledColumns(schema, plan.columns);
  EMFOLD_ASSIGN_OR_RETURN(plan.autos, FindAutos(spec, schema, columns));
  if (const std::optional<v1::ModelSpec> part = PartWithoutAutos(spec, plan.autos, columns)) {
    FitPlan of_part = {.columns = plan.columns,
                       .options = {.max_iterations = plan.options.max_iterations}};
    EMFOLD_RETURN_IF_ERROR(
        PlanModels(*part, schema, nullptr, validation, of_part, make_room, cluster));
  }
  const std::string text = PrintSpec(spec);
  plan.summary = Printable(StartOf(text, kBytesOfSummary));
  if (text.size() > kBytesOfSummary) plan.summary += "...";
  plan.spec_with_autos = std::move(spec);
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> ModelledColumns(const Schema& schema, const JobColumns& columns) {
  std::set<int> reserved;
  for (const std::string& name : {columns.weights, columns.labels, schema.options().group_by(),
                                  schema.options().order_by()}) {
    if (!name.empty()) reserved.insert(schema.Find(name).value_or(-1));
  }
  for (const std::string& name : columns.excluded) reserved.insert(schema.Find(name).value_or(-1));
  std::vector<std::string> names;
  for (int j = 0; j < schema.size(); ++j) {
    const v1::Column& column = schema[j].column();
    if (!reserved.contains(j) && !column.unnamed() && !column.name().empty())
      names.push_back(column.name());
  }
  return names;
}

absl::StatusOr<FitPlan> PlanFit(const v1::SubmitFitRequest& request, const Schema& schema,
                                const v1::ModelSpec* init_from, const Schema* validation,
                                const RoomForPlan& make_room, Cluster* cluster) {
  FitPlan plan = {.columns = {.weights = request.weight_column(), .labels = request.label_column()},
                  .standard_errors_if_cheap = request.for_report()};
  EMFOLD_ASSIGN_OR_RETURN(plan.options, ReadOptions(request.options()));
  EMFOLD_RETURN_IF_ERROR(ReadValidation(request.options(), validation != nullptr, plan.options));
  EMFOLD_RETURN_IF_ERROR(ReadBatches(request.options(), plan.options));
  EMFOLD_RETURN_IF_ERROR(ReadErrorOptions(request.options(), validation != nullptr, plan.options));
  EMFOLD_RETURN_IF_ERROR(RowWeights::Check(schema, plan.columns.weights));
  if (validation != nullptr)
    EMFOLD_RETURN_IF_ERROR(
        InContext("--validation", RowWeights::Check(*validation, plan.columns.weights)));
  EMFOLD_ASSIGN_OR_RETURN(plan.columns.excluded, ExcludedColumns(request, schema));
  EMFOLD_ASSIGN_OR_RETURN(v1::ModelSpec spec, RequestedSpec(request, init_from));
  if (HasAutos(spec)) {
    if (init_from != nullptr)
      return BadInput("auto chooses a model, and --init-from gives one; leave one of them out");
    EMFOLD_RETURN_IF_ERROR(
        PlanAutos(std::move(spec), schema, validation, plan, make_room, cluster));
    return plan;
  }
  EMFOLD_RETURN_IF_ERROR(PlanModels(spec, schema, init_from, validation, plan, make_room, cluster));
  if (request.options().select() != v1::FitOptions::CRITERION_UNSPECIFIED &&
      plan.choices[0].text.empty()) {
    return BadInput(
        "--select chooses a number of components, but this model has no range to choose from; "
        "write one, as in mixture(1..6, ...), or leave the flag out");
  }
  plan.summary = Summarise(plan.choices.back().spec);
  if (plan.choices.size() > 1)
    absl::StrAppend(&plan.summary, " and ", plan.choices.size() - 1,
                    plan.chooses_structure ? " more" : " smaller");
  return plan;
}

}  // namespace emfold
