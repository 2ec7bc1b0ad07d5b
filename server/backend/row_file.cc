#include "server/backend/row_file.h"

#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "proto/cpp/api/status.h"
#include "server/cluster/footprint.h"
#include "server/store/files/record_file.h"
#include "server/store/files/records.pb.h"
#include "worker/load/stored_rows.h"

namespace emfold {
namespace {

constexpr int kVersion = 1;

absl::StatusOr<StoredRowsHead> ReadHead(RecordReader& reader) {
  EMFOLD_ASSIGN_OR_RETURN(const std::string record, reader.Next());
  StoredRowsHead head;
  if (!head.ParseFromString(record) || head.schema().rows() <= 0) return reader.file().Damaged();
  if (head.version() > kVersion)
    return absl::FailedPreconditionError("a later emfold stored this dataset; upgrade emfold");
  return head;
}

// Each rank gets a run of the blocks, and so most of the rows that it will own.
absl::Status DealBlocks(Cluster& cluster, uint64_t handle, int64_t rows, RecordReader& reader) {
  const Range all = {.end = rows};
  for (int64_t dealt = 0; dealt < rows;) {
    std::vector<std::string> blocks(1);
    EMFOLD_ASSIGN_OR_RETURN(blocks[0], reader.Next());
    const int64_t count = CountRowsOfBlock(blocks[0]);
    if (count <= 0 || count > rows - dealt) return reader.file().Damaged();
    Command command;
    command.set_dataset(handle);
    command.mutable_parse_pieces()->add_pieces()->set_rank(
        all.PartOf(dealt + (count / 2), cluster.ranks()));
    EMFOLD_RETURN_IF_ERROR(cluster.Run(std::move(command), std::move(blocks)).status());
    dealt += count;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteRowFile(Cluster& cluster, const ResidentDataset& rows,
                          const StateDirectory& directory, const std::string& name, Turn& turn) {
  EMFOLD_ASSIGN_OR_RETURN(RecordWriter writer,
                          RecordWriter::Create(directory, name, DraftFile::Size::kBulky));
  StoredRowsHead head;
  head.set_version(kVersion);
  *head.mutable_schema() = rows.schema()->info();
  for (const v1::ShardSize& shard : rows.shards()) head.set_bytes(head.bytes() + shard.bytes());
  EMFOLD_RETURN_IF_ERROR(writer.Add(head.SerializeAsString()));
  for (const v1::ShardSize& shard : rows.shards()) {
    for (int64_t row = 0; row < shard.rows();) {
      Command command;
      command.set_dataset(rows.handle());
      command.mutable_fetch_block()->set_rank(shard.rank());
      command.mutable_fetch_block()->set_first_row(row);
      EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, cluster.Run(std::move(command)));
      EMFOLD_RETURN_IF_ERROR(writer.Add(result.reply.block()));
      row += CountRowsOfBlock(result.reply.block());
    }
  }
  absl::Status status;
  turn.StandAside([&] { status = writer.Publish(); });
  return status;
}

absl::StatusOr<Resident> ReadRowFile(Cluster& cluster, const StateDirectory& directory,
                                     const std::string& name) {
  EMFOLD_ASSIGN_OR_RETURN(RecordReader reader, RecordReader::Open(directory, name));
  EMFOLD_ASSIGN_OR_RETURN(StoredRowsHead head, ReadHead(reader));
  MemoryBudget::Claim memory(cluster.memory());
  EMFOLD_RETURN_IF_ERROR(
      memory.GrowTo(BytesToRestore(head.schema(), head.bytes(), cluster.ranks()), "the dataset"));
  const uint64_t handle = cluster.NewHandle();
  const int64_t rows = head.schema().rows();
  absl::Cleanup drop = [&cluster, handle] { DropDataset(cluster, handle); };
  Command command;
  command.set_dataset(handle);
  command.mutable_open_restoring()->Swap(head.mutable_schema());
  EMFOLD_RETURN_IF_ERROR(cluster.Run(command).status());
  EMFOLD_RETURN_IF_ERROR(DealBlocks(cluster, handle, rows, reader));
  std::move(drop).Cancel();
  command.mutable_end_restoring();
  return MakeResident(cluster, std::move(command), std::move(memory));
}

}  // namespace emfold
