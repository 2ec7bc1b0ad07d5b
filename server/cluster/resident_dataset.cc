#include "server/cluster/resident_dataset.h"

#include <algorithm>

#include "proto/cpp/api/status.h"
#include "server/cluster/footprint.h"
#include "worker/base/scratch_space.h"
#include "worker/load/column_claim.h"
#include "worker/load/concatenate.h"
#include "worker/model/compiled/model.h"

namespace emfold {
namespace {

constexpr int64_t kFoldedRowsInSlice = 50'000;
constexpr absl::string_view kAppending =
    "a copy of the dataset, to join the rows that were appended to it,";

absl::StatusOr<Resident> MakeCopy(Cluster& cluster, Command command, RankBytes bytes,
                                  absl::string_view what, std::string counts = "") {
  MemoryBudget::Claim memory(cluster.memory());
  EMFOLD_RETURN_IF_ERROR(memory.GrowTo(std::move(bytes), what));
  command.set_dataset(cluster.NewHandle());
  return MakeResident(cluster, std::move(command), std::move(memory), std::move(counts));
}

absl::StatusOr<Resident> Keep(Cluster& cluster, uint64_t handle, const Reply& made,
                              MemoryBudget::Claim memory, std::string counts) {
  // Every shard has a copy of the schema with all its labels, and the ResidentDataset has another.
  const auto of_schema = static_cast<int64_t>(made.schema().SpaceUsedLong());
  RankBytes bytes;
  for (const v1::ShardSize& shard : made.shards())
    bytes.push_back(BytesToClaimForColumns(shard.bytes(), made.schema().columns_size()) +
                    of_schema);
  bytes[0] += of_schema;
  memory.ShrinkTo(bytes);
  const absl::Status fits = memory.GrowTo(bytes, "the dataset");
  auto resident = std::make_shared<const ResidentDataset>(cluster, handle, made, std::move(memory),
                                                          std::move(counts));
  EMFOLD_RETURN_IF_ERROR(fits);
  return resident;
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

ResidentDataset::ResidentDataset(Cluster& cluster, SchemaInfo whole, std::vector<Resident> parts)
    : cluster_(cluster),
      parts_(std::move(parts)),
      schema_(std::make_shared<Schema>(std::move(whole))),
      shards_(cluster.ranks()),
      loaded_bytes_(cluster.ranks()),
      memory_(cluster.memory()) {
  for (const Resident& part : parts_) {
    for (const v1::ShardSize& shard : part->shards()) {
      v1::ShardSize& sum = shards_[shard.rank()];
      sum.set_rank(shard.rank());
      sum.set_rows(sum.rows() + shard.rows());
      sum.set_bytes(sum.bytes() + shard.bytes());
      loaded_bytes_[shard.rank()] += part->ClaimedBytesOn(shard.rank());
    }
  }
}

ResidentDataset::~ResidentDataset() {
  if (parts_.empty()) DropDataset(cluster_, handle_);
}

int64_t ResidentDataset::ClaimedBytesOn(int rank) const {
  return parts_.empty() ? memory_.BytesOn(rank) : loaded_bytes_[rank];
}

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
    bytes[shard.rank()] +=
        BytesToClaimForRows(static_cast<int64_t>(share * cells * sizeof(double)));
  }
  EMFOLD_RETURN_IF_ERROR(
      memory_.GrowTo(bytes, "the dataset, with the columns that the model derives,"));
  derived_ = std::move(derived);
  return absl::OkStatus();
}

absl::StatusOr<Resident> ResidentDataset::ShareSubset(const Command::Subset& which) const {
  std::erase_if(shared_subsets_, [](const auto& entry) { return entry.second.expired(); });
  const std::string key = which.SerializeAsString();
  if (const auto known = shared_subsets_.find(key); known != shared_subsets_.end())
    return known->second.lock();
  EMFOLD_ASSIGN_OR_RETURN(Resident subset, MakeSubset(cluster_, *this, which));
  shared_subsets_[key] = subset;
  return subset;
}

absl::StatusOr<Resident> MakeResident(Cluster& cluster, Command command, MemoryBudget::Claim memory,
                                      std::string counts) {
  // A fold reads every row, and claims memory for only a few. Rows on the disk claim none.
  command.set_is_long(std::ranges::max(memory.bytes()) > kBytesInSlice ||
                      command.subset().fold().max_rows() > kFoldedRowsInSlice ||
                      ScratchSpace::Current() != nullptr);
  const absl::StatusOr<Cluster::Result> result = cluster.Run(command);
  if (!result.ok()) {
    // The command may have been abandoned after some ranks had made their shards.
    DropDataset(cluster, command.dataset());
    return result.status();
  }
  return Keep(cluster, command.dataset(), result->reply, std::move(memory), std::move(counts));
}

absl::StatusOr<Resident> MakeResident(Cluster& cluster, Shard shard, MemoryBudget::Claim memory) {
  const uint64_t handle = cluster.NewHandle();
  return Keep(cluster, handle, cluster.Adopt(handle, std::move(shard)), std::move(memory), "");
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

absl::StatusOr<Resident> AppendDataset(Cluster& cluster, const Resident& first, Resident second) {
  EMFOLD_ASSIGN_OR_RETURN(SchemaInfo whole,
                          ConcatenateSchemas(*first->schema(), *second->schema()));
  const bool can_wait = CountWithoutJoining(*first->schema(), *second->schema(), whole);
  std::vector<Resident> parts = first->parts().empty() ? std::vector{first} : first->parts();
  parts.push_back(std::move(second));
  if (!can_wait || AreDueToJoin(cluster, parts)) return JoinParts(cluster, parts, std::move(whole));
  EMFOLD_RETURN_IF_ERROR(
      MemoryBudget::Claim(cluster.memory()).GrowTo(BytesToConcatenate(parts, whole), kAppending));
  return std::make_shared<const ResidentDataset>(cluster, std::move(whole), std::move(parts));
}

bool AreDueToJoin(Cluster& cluster, std::span<const Resident> parts) {
  constexpr int64_t kShareOfFirst = 8;
  constexpr int64_t kShareOfLimit = 32;
  // Rank 0 has the most rows of a small part, and a second copy of its schema.
  const auto bytes_of = [](const Resident& part) {
    return std::max(part->ClaimedBytesOn(0), part->shards()[0].bytes());
  };
  int64_t later = 0;
  for (const Resident& part : parts.subspan(1)) later += bytes_of(part);
  return later >
         std::max(bytes_of(parts[0]) / kShareOfFirst, cluster.memory().limits()[0] / kShareOfLimit);
}

absl::StatusOr<Resident> JoinParts(Cluster& cluster, std::span<const Resident> parts,
                                   SchemaInfo whole) {
  RankBytes bytes = BytesToConcatenate(parts, whole);
  Command command;
  for (const Resident& part : parts) command.mutable_concatenate()->add_parts(part->handle());
  *command.mutable_concatenate()->mutable_schema() = std::move(whole);
  return MakeCopy(cluster, std::move(command), std::move(bytes), kAppending);
}

}  // namespace emfold
