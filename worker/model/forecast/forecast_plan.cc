#include "worker/model/forecast/forecast_plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/forecast_level.h"
#include "proto/cpp/support/text.h"
#include "worker/model/estep/working_memory.h"
#include "worker/model/language/summary.h"

namespace emfold {
namespace {

constexpr int kMaxSteps = 10'000;
// A job simulates about this many steps, within the limits on the paths of one sequence.
constexpr int64_t kSimulatedSteps = 10'000'000;
constexpr int64_t kMinPaths = 1000;

absl::Status CheckOptions(const v1::ScoreOptions& options) {
  const v1::ForecastOptions& forecast = options.forecast();
  if (options.impute() || options.filtered() || options.steps_ahead() != 0 ||
      !options.keep_columns().empty() || !options.expected_columns().empty())
    return BadInput("a forecast takes no other option of scoring; leave those out");
  if (forecast.steps() < 1 || forecast.steps() > kMaxSteps)
    return BadInput("--ahead must be from 1 to ", kMaxSteps, ", not ", forecast.steps());
  const bool is_share = forecast.level() > 0 && forecast.level() < 1;
  if (forecast.has_level() && !is_share)
    return BadInput("--level must be between 0 and 1, such as 0.9, not ", forecast.level());
  return absl::OkStatus();
}

absl::Status CheckModel(const Model& model) {
  bool has_sequence = false;
  for (const Unit& unit : model.units()) {
    if (!unit.family->has_steps()) continue;
    if (unit.level > 0 || !unit.family->has_children()) {
      return BadInput("a forecast needs one cell of each column at each step, which this ",
                      unit.family->name,
                      " does not give; for a chain of labels, fit "
                      "sequence(categorical(COL, lags=1))");
    }
    has_sequence = true;
  }
  if (has_sequence) return absl::OkStatus();
  return BadInput("a forecast needs an hmm or a sequence, but the model is ",
                  Summarise(model.spec()), "; to predict a column, use score --expected COL");
}

// Lists the columns that are read at each step. Those that the model describes come first.
void ListColumns(const Model& model, const Schema& schema, ForecastPlan& plan) {
  plan.column_of_input.assign(model.inputs().size(), -1);
  std::map<int, int> position_of;
  for (const bool described : {true, false}) {
    for (int j = 0; j < std::ssize(model.inputs()); ++j) {
      const ColumnUse& use = model.inputs()[j].use;
      if (use.level == 0 || described == model.inputs()[j].is_predictor) continue;
      const auto [entry, is_new] = position_of.try_emplace(schema.IndexOf(use.column),
                                                           static_cast<int>(plan.columns.size()));
      if (is_new) {
        plan.columns.push_back(
            {.name = use.column,
             .source = described ? StepColumn::Source::kForecast : StepColumn::Source::kFutureRows,
             .input = j,
             .is_label = described});
      }
      plan.column_of_input[j] = entry->second;
      if (described && !use.as_labels) plan.columns[entry->second].is_label = false;
    }
  }
}

bool IsConstantInSequences(const Schema& schema, const std::string& column) {
  const v1::Column& info = schema.Column(column);
  if (info.has_list() || info.missing_cells() > 0) return false;
  // Sequences of one row say nothing of whether a column varies.
  return !schema.is_grouped() ||
         (!info.has_first_varying() && schema.rows() > schema.observations());
}

// Decides where the future cells of a covariate come from.
absl::Status Supply(const Covariate& covariate, const Schema& schema, const FutureRows& future,
                    StepColumn& column) {
  if (covariate.kind == Covariate::Kind::kCensoring) {
    column.source = StepColumn::Source::kExact;
  } else if (future.Has(column.name)) {
    absl::StatusOr<std::vector<DrawnCell>> cells = future.CellsOf(covariate, schema.options());
    EMFOLD_RETURN_IF_ERROR(InContext("--future", cells.status()));
    column.future = *std::move(cells);
  } else if (IsConstantInSequences(schema, column.name)) {
    column.source = StepColumn::Source::kLastStep;
  } else {
    return BadInput("the model needs the future values of ", Quoted(column.name),
                    "; give --future a file with that column, and a row for each step ahead");
  }
  return absl::OkStatus();
}

void NameColumns(const Model& model, const Schema& schema, ForecastPlan& plan) {
  const auto add = [&plan](std::string name, bool is_text) {
    while (std::ranges::count(plan.header.columns(), name, &v1::TableColumn::name) > 0) name += '_';
    v1::TableColumn& column = *plan.header.add_columns();
    column.set_name(name);
    column.set_is_text(is_text);
  };
  const std::string& group_by = schema.options().group_by();
  plan.has_ids = !group_by.empty() || !schema.is_grouped();
  if (!schema.is_grouped()) add("row", /*is_text=*/false);
  if (!group_by.empty())
    add(group_by == "step" ? "id" : group_by, schema.Column(group_by).has_first_text());
  add("step", /*is_text=*/false);
  for (int k = 0; k < std::max(model.root().components(), 1); ++k)
    add(absl::StrCat("p_", k), /*is_text=*/false);
  for (const StepColumn& column : plan.columns) {
    if (column.source != StepColumn::Source::kForecast) continue;
    if (column.is_label) {
      add(column.name + "_likeliest", schema.Column(column.name).has_first_text());
      continue;
    }
    for (const char* const ending : {"_mean", "_lower", "_upper"})
      add(column.name + ending, /*is_text=*/false);
  }
}

}  // namespace

absl::StatusOr<ForecastPlan> ForecastPlan::Of(const Model& model, const Schema& schema,
                                              const v1::ScoreOptions& options,
                                              absl::string_view future_csv) {
  EMFOLD_RETURN_IF_ERROR(CheckOptions(options));
  EMFOLD_RETURN_IF_ERROR(CheckModel(model));
  const v1::ForecastOptions& asked = options.forecast();
  ForecastPlan plan;
  plan.steps = asked.steps();
  plan.lags = model.lags();
  plan.level = asked.has_level() ? asked.level() : kDefaultForecastLevel;
  const int64_t lines = std::max<int64_t>(schema.observations(), 1) * plan.steps;
  plan.paths = static_cast<int>(std::clamp(kSimulatedSteps / lines, kMinPaths, kMaxForecastPaths));

  absl::StatusOr<FutureRows> parsed = FutureRows::Parse(future_csv, schema);
  EMFOLD_RETURN_IF_ERROR(InContext("--future", parsed.status()));
  plan.future = *std::move(parsed);
  ListColumns(model, schema, plan);
  for (StepColumn& column : plan.columns) {
    if (column.source == StepColumn::Source::kForecast) continue;
    EMFOLD_RETURN_IF_ERROR(
        Supply(model.inputs()[column.input].covariate, schema, plan.future, column));
    plan.reads_future = plan.reads_future || column.source == StepColumn::Source::kFutureRows;
  }
  if (plan.reads_future) {
    EMFOLD_RETURN_IF_ERROR(
        InContext("--future", plan.future.CheckCounts(plan.steps, schema.observations())));
  } else if (!future_csv.empty()) {
    return BadInput("--future has no column that the model's steps depend on; name its columns ",
                    "as in the data, or leave it out");
  }
  NameColumns(model, schema, plan);
  return plan;
}

}  // namespace emfold
