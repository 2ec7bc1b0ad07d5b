#include "server/jobs/future_dataset.h"

#include <set>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/compiled/model.h"
#include "worker/passes/rows_as_csv.h"

namespace emfold {
namespace {

constexpr int64_t kMaxCells = 20'000'000;
// A rank holds a cell's text about four times while it is gathered.
constexpr int64_t kBytesForCell = 100;

absl::StatusOr<std::set<int>> ChooseColumns(const Schema& future, const Model& model,
                                            const Schema& data) {
  std::set<int> columns;
  if (const absl::StatusOr<int> ids = future.Find(data.options().group_by());
      ids.ok() && !data.options().group_by().empty())
    columns.insert(*ids);
  for (const Input& input : model.inputs()) {
    const bool is_supplied = input.is_predictor && input.use.level > 0 &&
                             input.covariate.lag == 0 &&
                             input.covariate.kind != Covariate::Kind::kCensoring;
    const absl::StatusOr<int> column = future.Find(input.use.column);
    if (!is_supplied || !column.ok()) continue;
    if (!input.use.as_labels)
      EMFOLD_RETURN_IF_ERROR(future.FindNumbers(input.use.column, input.family->name).status());
    columns.insert(*column);
  }
  for (const int column : columns) {
    if (future.ListOf(column) < 0) continue;
    return BadInput("column ", Quoted(future[column].column().name()),
                    " holds lists; give a row for each step ahead");
  }
  return columns;
}

}  // namespace

absl::StatusOr<std::string> GatherFuture(Cluster& cluster, const ResidentDataset& future,
                                         const Model& model, const Schema& data,
                                         MemoryBudget::Claim& memory) {
  const Schema& schema = *future.schema();
  EMFOLD_ASSIGN_OR_RETURN(const std::set<int> columns, ChooseColumns(schema, model, data));
  // A header without a name, of which the forecast's own checks say what it lacks.
  if (columns.empty()) return "\n";
  const int64_t cells = schema.rows() * std::ssize(columns);
  if (cells > kMaxCells) {
    return BadInput("its predictors have ", cells, " cells, and the limit is ", kMaxCells,
                    "; forecast fewer sequences at a time");
  }
  EMFOLD_RETURN_IF_ERROR(
      memory.GrowTo(RankBytes(cluster.ranks(), kBytesForCell * cells), "the future needs"));
  Command command;
  command.set_dataset(future.handle());
  command.set_is_long(true);
  std::string csv;
  for (const int column : columns) {
    const std::string& name = schema[column].column().name();
    command.mutable_gather_columns()->add_columns(name);
    AppendCsvCell(name, column == *columns.rbegin() ? '\n' : ',', csv);
  }
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, cluster.Run(std::move(command)));
  for (const Reply::Lines& of_rank : result.reply.lines()) csv += of_rank.text();
  return csv;
}

}  // namespace emfold
