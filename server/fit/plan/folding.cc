#include "server/fit/plan/folding.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/plan/plan_subset.h"

namespace emfold {
namespace {

// Rows must repeat this often on average. The limit also keeps a failed attempt cheaper than a
// pass.
constexpr int64_t kMinRepeats = 8;

bool MayRepeat(const Schema& schema, const ColumnUse& use, int64_t max_rows) {
  const absl::StatusOr<int> index = schema.Find(use.column);
  return index.ok() && use.level == 0 && !use.as_lengths && schema.ListOf(*index) < 0 &&
         EncodedColumn::HasCodes(schema[*index]) && schema[*index].labels_size() <= max_rows;
}

std::string UnusedName(const Schema& schema) {
  std::string name = "(count)";
  while (schema.Find(name).ok()) name += '1';
  return name;
}

}  // namespace

absl::StatusOr<Resident> FoldRows(Cluster& cluster, const ResidentDataset& dataset,
                                  const FitPlan& plan) {
  const Schema& schema = *dataset.schema();
  const int64_t max_rows = schema.rows() / kMinRepeats;
  const auto may_repeat = [&](const ColumnUse& use) { return MayRepeat(schema, use, max_rows); };
  if (schema.rows() < kMinRowsToFold || schema.is_grouped() || !plan.columns.weights.empty() ||
      plan.uses.empty() || !std::ranges::all_of(plan.uses, may_repeat) ||
      (plan.label_use && !may_repeat(*plan.label_use)))
    return nullptr;

  Command::Subset which;
  Command::Subset::Fold& fold = *which.mutable_fold();
  fold.set_counts(UnusedName(schema));
  fold.set_max_rows(max_rows);
  fold.set_keeps_empty_rows(plan.describes_gaps);
  EMFOLD_ASSIGN_OR_RETURN(Resident folded, MakeSubset(cluster, dataset, std::move(which), plan));
  if (folded->schema()->rows() == 0) return nullptr;
  return folded;
}

}  // namespace emfold
