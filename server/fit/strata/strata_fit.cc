#include "server/fit/strata/strata_fit.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/store/files/stored_model.h"
#include "worker/base/pausable_task.h"
#include "worker/data/cell_text.h"
#include "worker/load/repartition.h"
#include "worker/load/subset.h"
#include "worker/model/language/spellings.h"

namespace emfold {
namespace {

// Numbers go by their size, and anything else by its bytes.
Labels ValuesInOrder(const ColumnInfo& info) {
  Labels values = DistinctLabels(info.labels());
  if (info.column().has_first_text() || !info.unit().empty()) return values;
  std::stable_sort(
      values.pointer_begin(), values.pointer_end(),
      [](const std::string* a, const std::string* b) { return ParseNumber(*a) < ParseNumber(*b); });
  return values;
}

// As if no cell were extreme or differed from its sequence, and no column of numbers had any text.
SchemaInfo WithoutOddCells(SchemaInfo schema) {
  for (ColumnInfo& info : *schema.mutable_columns()) {
    v1::Column& column = *info.mutable_column();
    if (column.has_least()) {
      column.clear_first_text();
      column.set_type(v1::Column::TYPE_NUMBER);
      info.clear_doubt();
    }
    column.clear_least();
    column.clear_greatest();
    column.clear_first_fraction();
    column.clear_first_infinite();
    column.clear_first_missing();
    column.clear_first_varying();
  }
  return schema;
}

void AddUp(const v1::FitResult& fit, v1::FitResult& sum) {
  sum.set_log_likelihood(sum.log_likelihood() + fit.log_likelihood());
  sum.set_objective(sum.objective() + fit.objective());
  sum.set_observations(sum.observations() + fit.observations());
  sum.set_rows(sum.rows() + fit.rows());
  sum.set_effective_rows(sum.effective_rows() + fit.effective_rows());
  sum.set_left_out(sum.left_out() + fit.left_out());
  sum.set_free_parameters(sum.free_parameters() + fit.free_parameters());
  sum.set_bic(sum.bic() + fit.bic());
  sum.set_converged(sum.converged() && fit.converged());
}

// How many groups something befell, with the first of them as an example.
class Tally {
 public:
  void Add(const std::string& value, const std::string& message) {
    if (count_++ == 0) example_ = absl::StrCat(Quoted(value), ": ", message);
  }
  int count() const { return count_; }
  std::string Describe(int groups, absl::string_view what) const {
    return absl::StrCat(count_, " of ", Counted(groups, "group"), " ", what,
                        count_ == 1 ? ", " : ", such as ", example_);
  }

 private:
  int count_ = 0;
  std::string example_;
};

}  // namespace

absl::StatusOr<v1::SubmitFitRequest> RequestOfStrata(const v1::SubmitFitRequest& request,
                                                     const Schema& schema) {
  EMFOLD_ASSIGN_OR_RETURN(const int column, FindStrataColumn(schema, request.by_column()));
  if (schema.IsAllMissing(column))
    return BadInput("--by: every cell of column ", Quoted(request.by_column()), " is missing");
  if (!request.init_from().empty())
    return BadInput("--init-from is a start for one model, and --by fits many; leave one out");
  if (!request.validation_dataset().empty())
    return BadInput("--by cannot divide a --validation file; use --validation-fraction");
  if (request.for_report())
    return BadInput("--report draws one model, and --by fits many; use --json or --output");
  v1::SubmitFitRequest each = request;
  each.clear_by_column();
  each.add_exclude_columns(schema[column].column().name());
  return each;
}

absl::StatusOr<FitPlan> PlanStrata(const v1::SubmitFitRequest& request, const Schema& schema,
                                   const RoomForPlan& make_room, Cluster* cluster) {
  const auto plan_on = [&](const v1::SubmitFitRequest& asked, const Schema& rows) {
    return PlanFit(asked, rows, /*init_from=*/nullptr, /*validation=*/nullptr, make_room, cluster);
  };
  absl::StatusOr<FitPlan> plan = plan_on(request, schema);
  if (!absl::IsInvalidArgument(plan.status())) return plan;
  // Each stratum may have labels of its own.
  v1::SubmitFitRequest unlabelled = request;
  if (!request.label_column().empty()) unlabelled.add_exclude_columns(request.label_column());
  unlabelled.clear_label_column();
  absl::StatusOr<FitPlan> lenient = plan_on(unlabelled, Schema(WithoutOddCells(schema.info())));
  if (lenient.ok()) lenient->columns.labels = request.label_column();
  return absl::IsInvalidArgument(lenient.status()) ? plan : lenient;
}

StrataFit::StrataFit(Cluster& cluster, const Schema& schema, int column)
    : column_(schema[column].column().name()),
      rows_without_value_(schema[column].column().missing_cells() - schema.info().empty_rows()),
      memory_(cluster.memory()) {
  *command_.mutable_options() = schema.options();
}

absl::StatusOr<std::unique_ptr<StrataFit>> StrataFit::Begin(Cluster& cluster,
                                                            const Resident& dataset,
                                                            const v1::SubmitFitRequest& request,
                                                            std::vector<std::string> done) {
  const Schema& schema = *dataset->schema();
  EMFOLD_ASSIGN_OR_RETURN(v1::SubmitFitRequest each, RequestOfStrata(request, schema));
  std::unique_ptr<StrataFit> fit(
      new StrataFit(cluster, schema, schema.IndexOf(request.by_column())));
  MemoryBudget::Claim of_plan(cluster.memory());
  EMFOLD_ASSIGN_OR_RETURN(
      const FitPlan plan,
      PlanStrata(
          each, schema, [&of_plan](int64_t bytes) { return of_plan.GrowTo({bytes}, "the model"); },
          &cluster));
  Command::Subset which = fit->ListStrata(plan, schema);
  // A stratum can exclude only the columns that it has.
  each.clear_exclude_columns();
  for (const int j : ColumnsOfSubset(schema, which)) {
    const std::string& name = schema[j].column().name();
    if (std::ranges::count(plan.columns.excluded, name) > 0) each.add_exclude_columns(name);
  }
  *fit->command_.mutable_fit() = std::move(each);
  const auto count = static_cast<int>(fit->values_.size());
  EMFOLD_ASSIGN_OR_RETURN(fit->queue_, StrataQueue::Open(cluster, dataset, std::move(which), count,
                                                         /*bytes_of_results=*/0));
  // Both lists are in the order of the values.
  for (int stratum = 0; std::string & record : done) {
    const std::string value = ParseStratum(record).fit().by();
    while (stratum < count && fit->values_[stratum] != value) ++stratum;
    if (stratum < count) EMFOLD_RETURN_IF_ERROR(fit->Keep(stratum, std::move(record)));
  }
  // The largest go first, so that no thread is left alone with one at the end.
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&fit](int stratum) { return -fit->queue_->RowsOf(stratum); });
  for (const int stratum : order) {
    if (fit->records_[stratum].empty())
      fit->queue_->Add({.stratum = stratum, .rows = {.end = fit->queue_->RowsOf(stratum)}});
  }
  return fit;
}

Command::Subset StrataFit::ListStrata(const FitPlan& plan, const Schema& schema) {
  const ColumnInfo& info = schema.InfoOf(column_);
  const Labels values = ValuesInOrder(info);
  values_.assign(values.begin(), values.end());
  records_.resize(values_.size());
  Command::Subset which;
  which.mutable_strata()->set_column(column_);
  which.mutable_strata()->add_stratum_of_code(-1);
  for (const int32_t place : MatchLabels(values, info.labels()))
    which.mutable_strata()->add_stratum_of_code(place - 1);
  // The chunks of sequences and of lists depend on every column, and so do the bits.
  if (plan.uses.empty() || !IsFlat(schema)) return which;
  for (const ColumnUse& use : plan.uses) which.add_columns(use.column);
  for (const std::string& name : {column_, plan.columns.weights, plan.columns.labels}) {
    if (!name.empty()) which.add_columns(name);
  }
  return which;
}

absl::Status StrataFit::Keep(int stratum, std::string record) {
  bytes_ += std::ssize(record);
  ++finished_;
  records_[stratum] = std::move(record);
  return memory_.GrowTo({bytes_}, "the groups' models");
}

absl::Status StrataFit::Advance() {
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<StrataQueue::Outcome> outcomes,
                          queue_->RunBatch(command_, [](Command::ForStrata::Task& /*task*/) {}));
  for (const auto& [task, reply] : outcomes) {
    StratumRecord rest;
    rest.mutable_fit()->set_by(values_[task.stratum]);
    if (reply.has_error()) *rest.mutable_fit()->mutable_error() = reply.error();
    // Two messages in a row parse as their merger.
    EMFOLD_RETURN_IF_ERROR(Keep(task.stratum, reply.record() + rest.SerializeAsString()));
  }
  return absl::OkStatus();
}

v1::FitProgress StrataFit::progress() const {
  v1::FitProgress progress;
  progress.set_stage("groups");
  progress.set_finished_parts(finished_);
  progress.set_parts(static_cast<int>(values_.size()));
  return progress;
}

absl::StatusOr<v1::FitResult> StrataFit::Result() const {
  v1::FitResult sum;
  sum.set_by_column(column_);
  sum.set_groups(static_cast<int>(values_.size()));
  sum.set_converged(true);
  sum.set_left_out(static_cast<double>(rows_without_value_));
  Tally failed;
  Tally warned;
  for (const std::string& record : records_) {
    PausableTask::PausePoint();
    const v1::GroupFit group = ParseStratum(record).fit();
    if (group.has_error()) failed.Add(group.by(), group.error().message());
    if (!group.fit().warnings().empty()) warned.Add(group.by(), group.fit().warnings(0));
    if (group.has_fit()) AddUp(group.fit(), sum);
  }
  sum.set_failed_groups(failed.count());
  const std::string failures = failed.Describe(sum.groups(), "could not be fitted");
  if (failed.count() == sum.groups())
    return absl::Status(ToStatus(ParseStratum(records_[0]).fit().error()).code(), failures);
  if (failed.count() > 0) sum.add_warnings(failures);
  if (warned.count() > 0) sum.add_warnings(warned.Describe(sum.groups(), "had a warning"));
  if (rows_without_value_ > 0) {
    sum.add_warnings(absl::StrCat("left out ", Counted(rows_without_value_, "row"), " in which ",
                                  Quoted(column_), " is missing"));
  }
  return sum;
}

}  // namespace emfold
