#include "worker/runtime/load.h"

#include <utility>

#include "proto/support/job_state.h"
#include "proto/support/status.h"

namespace emfold {

void DropDataset(Cluster& cluster, uint64_t handle) {
  Command command;
  command.set_dataset(handle);
  command.mutable_drop_dataset();
  cluster.Run(command).IgnoreError();
}

Load::Load(Cluster& cluster, const std::vector<std::string>& column_names,
           const v1::ReadOptions& options, int64_t header_lines)
    : cluster_(cluster), handle_(cluster.NewHandle()), lines_(header_lines) {
  Command command = NewCommand();
  for (const std::string& name : column_names) command.mutable_open_load()->add_column_names(name);
  *command.mutable_open_load()->mutable_options() = options;
  opened_ = cluster_.Run(command).status();
}

Load::~Load() {
  if (!finished_) DropDataset(cluster_, handle_);
}

absl::Status Load::Parse(std::vector<std::string> pieces) {
  EMFOLD_RETURN_IF_ERROR(opened_);
  Command command = NewCommand();
  command.mutable_parse_pieces()->set_pieces(static_cast<int>(pieces.size()));
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, cluster_.Run(command, std::move(pieces)));
  for (int rank = 0; const Reply::Piece& piece : result.reply.pieces()) {
    rows_ += piece.rows();
    lines_ += piece.lines();
    EMFOLD_RETURN_IF_ERROR(
        InContext(absl::StrCat("row ", rows_, " (line ", lines_, ")"), ToStatus(piece.error())));
    pieces_.add_ranks(rank++);
    pieces_.add_rows(piece.rows());
  }
  return absl::OkStatus();
}

absl::StatusOr<ResidentDataset> Load::Finish() {
  EMFOLD_RETURN_IF_ERROR(opened_);
  if (rows_ == 0) return BadInput("the file has a header but no rows; add at least one");
  Command command = NewCommand();
  *command.mutable_describe_load() = pieces_;
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result described, cluster_.Run(command));
  const auto& columns = described.reply.columns();
  *command.mutable_settle()->mutable_pieces() = pieces_;
  *command.mutable_settle()->mutable_columns() = columns;
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result settled, cluster_.Run(command));
  finished_ = true;
  return ResidentDataset{
      .handle = handle_,
      .schema = std::make_shared<Schema>(rows_, std::vector(columns.begin(), columns.end())),
      .shards = {settled.reply.shards().begin(), settled.reply.shards().end()}};
}

Command Load::NewCommand() const {
  Command command;
  command.set_dataset(handle_);
  return command;
}

}  // namespace emfold
