#include "server/fit/plan/profile.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/estep/row_weights.h"
#include "worker/passes/pass_plan.h"

namespace emfold {
namespace {

// About how many cells a rank profiles in one time slice.
constexpr int64_t kCellsInSlice = 10'000'000;
// Enough for the numbers of components that later plans are likely to have.
constexpr int kDistinctRowsToCache = 32;

// The memory that the pass needs on each rank. With a large vocabulary there are fewer chunks than
// this assumes.
RankBytes BytesOfPass(const Cluster& cluster, const Schema& schema, int64_t size) {
  // Another rank's reply is held three times: as a message, parsed, and merged.
  const int64_t of_replies = cluster.ranks() > 1 ? 3 * size * int64_t{sizeof(double)} : 0;
  RankBytes bytes;
  for (int rank = 0; const int threads : cluster.threads_of_ranks()) {
    const PassPlan plan({.size = size,
                         .chunks = Chunking(schema.steps()).ChunksOf(rank, cluster.ranks()),
                         .steps = schema.steps(),
                         .threads = threads,
                         .memory_limit = cluster.memory().limits()[rank++]});
    bytes.push_back(plan.Bytes() + of_replies);
  }
  return bytes;
}

absl::StatusOr<Profile> Run(Cluster& cluster, const Schema& schema, Command& command,
                            int distinct_rows) {
  Command::Profile& request = *command.mutable_profile();
  request.set_distinct_rows(distinct_rows);
  const ProfileLayout layout(schema, request);
  MemoryBudget::Claim memory(cluster.memory());
  EMFOLD_RETURN_IF_ERROR(
      memory.GrowTo(BytesOfPass(cluster, schema, layout.size()), "a summary of the columns"));
  command.set_is_long(schema.steps() * request.columns_size() > kCellsInSlice * cluster.ranks());
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, cluster.Run(command));
  return layout.Read(result.totals[0]);
}

}  // namespace

absl::StatusOr<Profile> RunProfile(Cluster& cluster, const ResidentDataset& dataset,
                                   const FitPlan& plan, int distinct_rows, int sampled,
                                   ColumnProfiles& columns, ProfileCache* cache) {
  Command command;
  command.set_dataset(dataset.handle());
  Command::Profile& request = *command.mutable_profile();
  request.set_weights(dataset.is_folded() ? dataset.counts() : plan.columns.weights);
  request.set_is_folded(dataset.is_folded());
  request.set_step_column(plan.step_column);
  request.set_describes_gaps(plan.describes_gaps);
  request.set_lags(plan.exclusions.lags);
  for (const v1::Predictor& predictor : plan.exclusions.required)
    *request.add_required() = predictor;
  for (const ColumnUse& use : plan.uses) columns[use];
  if (plan.label_use) columns[*plan.label_use];
  const int64_t numeric = std::ranges::count(plan.uses, false, &ColumnUse::as_labels);
  for (int64_t j = 0; const auto& [use, unused] : columns) {
    Command::Profile::Column& column = *request.add_columns();
    column.set_name(use.column);
    column.set_level(use.level);
    column.set_as_labels(use.as_labels);
    column.set_as_lengths(use.as_lengths);
    column.set_without_zeros(use.without_zeros);
    column.set_along(use.along);
    column.set_is_modelled(plan.uses.contains(use));
    column.set_is_sampled(!use.as_labels && j++ * sampled % numeric < sampled);
  }
  Profile profile;
  if (cache == nullptr) {
    EMFOLD_ASSIGN_OR_RETURN(profile, Run(cluster, *dataset.schema(), command, distinct_rows));
  } else {
    ProfileCache::Entry& entry = cache->entries[command.SerializeAsString()];
    if (entry.distinct_rows < std::max(distinct_rows, 1)) {
      const int counted = std::max(distinct_rows, kDistinctRowsToCache);
      EMFOLD_ASSIGN_OR_RETURN(entry.profile, Run(cluster, *dataset.schema(), command, counted));
      entry.distinct_rows = counted;
    }
    profile = entry.profile;
  }
  for (int j = 0; auto& [use, column] : columns) column = std::move(profile.columns[j++]);
  if (profile.weight == 0 && profile.left_out > 0) {
    return BadInput(
        "every observation lacks a predictor of the mixture, and so is left out; drop "
        "the predictor that has the most gaps");
  }
  EMFOLD_RETURN_IF_ERROR(CheckTotalWeight(profile.weight, plan.columns.weights));
  if (plan.exclusions.lags > 0 && profile.weight_of_rows == 0) {
    return BadInput(
        "lags=", plan.exclusions.lags, " needs a sequence of more than ",
        Counted(plan.exclusions.lags, "step"),
        ", and every one is shorter; use fewer lags, or check how the rows are grouped");
  }
  return profile;
}

}  // namespace emfold
