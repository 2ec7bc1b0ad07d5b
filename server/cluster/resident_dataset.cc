#include "server/cluster/resident_dataset.h"

#include <algorithm>

#include "proto/cpp/api/status.h"
#include "server/cluster/footprint.h"
#include "worker/load/concatenate.h"
#include "worker/model/compiled/model.h"

namespace emfold {
namespace {

constexpr int64_t kFoldedRowsInSlice = 50'000;

absl::StatusOr<Resident> MakeCopy(Cluster& cluster, Command command, RankBytes bytes,
                                  absl::string_view what, std::string counts = "") {
  MemoryBudget::Claim memory(cluster.memory());
  EMFOLD_RETURN_IF_ERROR(memory.GrowTo(std::move(bytes), what));
  command.set_dataset(cluster.NewHandle());
  return MakeResident(cluster, std::move(command), std::move(memory), std::move(counts));
}

}  // namespace

ResidentDataset::ResidentDataset(Cluster& cluster, uint64_t handle, const Reply& made,
                                 MemoryBudget::Claim memory, std::string counts)
    : cluster_(cluster),
      handle_(handle),
      schema_(std::make_shared<Schema>(made.schema())),
      shards_(made.shards().begin(), made.shards().end()),
      counts_(std::move(counts)),
      loaded_bytes_(memory.bytes()),
      memory_(std::move(memory)) {}

ResidentDataset::~ResidentDataset() { DropDataset(cluster_, handle_); }

absl::Status ResidentDataset::MakeRoomForViews(const Model& model) const {
  auto derived = derived_;
  double cells = 0;
  for (const Input& input : model.inputs()) {
    if (input.is_predictor) {
      // The scale 0 marks a column that is repeated along a list.
      const int64_t repeated = CountRepeatedCells(*schema_, input.use);
      if (repeated > 0 && derived[{input.use.column, 0}].insert(nullptr).second)
        cells += static_cast<double>(repeated);
      continue;
    }
    std::vector<CellFunction> functions = input.family->derived;
    if (input.family->steps == Family::Steps::kCounted) functions.push_back(nullptr);
    for (const CellFunction function : functions) {
      const absl::StatusOr<int> column = schema_->Find(input.use.column);
      if (column.ok() &&
          derived[{input.use.column, RadiansPerUnit(*input.spec)}].insert(function).second)
        cells += static_cast<double>((*schema_)[*column].column().cells());
    }
  }
  if (cells == 0 || schema_->rows() == 0) return absl::OkStatus();
  RankBytes bytes = memory_.bytes();
  for (const v1::ShardSize& shard : shards_) {
    const double share = static_cast<double>(shard.rows()) / static_cast<double>(schema_->rows());
    bytes[shard.rank()] += static_cast<int64_t>(share * cells * sizeof(double));
  }
  EMFOLD_RETURN_IF_ERROR(
      memory_.GrowTo(bytes, "the dataset, with the columns that the model derives,"));
  derived_ = std::move(derived);
  return absl::OkStatus();
}

absl::StatusOr<Resident> MakeResident(Cluster& cluster, Command command, MemoryBudget::Claim memory,
                                      std::string counts) {
  // A fold reads every row, and claims memory for only a few.
  command.set_is_long(std::ranges::max(memory.bytes()) > kBytesInSlice ||
                      command.subset().fold().max_rows() > kFoldedRowsInSlice);
  const absl::StatusOr<Cluster::Result> result = cluster.Run(command);
  if (!result.ok()) {
    // The command may have been abandoned after some ranks had made their shards.
    DropDataset(cluster, command.dataset());
    return result.status();
  }
  const Cluster::Result& made = *result;
  // Every shard has a copy of the schema with all its labels, and the ResidentDataset has another.
  const auto of_schema = static_cast<int64_t>(made.reply.schema().SpaceUsedLong());
  RankBytes bytes;
  for (const v1::ShardSize& shard : made.reply.shards()) bytes.push_back(shard.bytes() + of_schema);
  bytes[0] += of_schema;
  memory.ShrinkTo(bytes);
  const absl::Status fits = memory.GrowTo(bytes, "the dataset");
  auto resident = std::make_shared<const ResidentDataset>(cluster, command.dataset(), made.reply,
                                                          std::move(memory), std::move(counts));
  EMFOLD_RETURN_IF_ERROR(fits);
  return resident;
}

void DropDataset(Cluster& cluster, uint64_t handle) {
  Command command;
  command.set_dataset(handle);
  command.mutable_drop_dataset();
  cluster.Run(command).IgnoreError();
}

absl::StatusOr<Resident> MakeSubset(Cluster& cluster, const ResidentDataset& source,
                                    Command::Subset which) {
  if (source.is_folded() && !which.columns().empty()) which.add_columns(source.counts());
  std::string counts = which.has_fold() ? which.fold().counts() : source.counts();
  RankBytes bytes = BytesToTakeSubset(source, which);
  Command command;
  which.set_source(source.handle());
  *command.mutable_subset() = std::move(which);
  return MakeCopy(cluster, std::move(command), std::move(bytes), "a sample of the dataset",
                  std::move(counts));
}

absl::StatusOr<Resident> ConcatenateDatasets(Cluster& cluster, const ResidentDataset& first,
                                             const ResidentDataset& second) {
  Command command;
  Command::Concatenate& parts = *command.mutable_concatenate();
  parts.set_first(first.handle());
  parts.set_second(second.handle());
  EMFOLD_ASSIGN_OR_RETURN(*parts.mutable_schema(),
                          ConcatenateSchemas(*first.schema(), *second.schema()));
  RankBytes bytes = BytesToConcatenate(first, second, parts.schema());
  return MakeCopy(cluster, std::move(command), std::move(bytes), "appending to the dataset");
}

}  // namespace emfold
