#include "worker/runtime/load.h"

#include <utility>

#include "proto/support/job_state.h"
#include "proto/support/status.h"
#include "worker/runtime/concatenate.h"

namespace emfold {

namespace {

// Runs a command that leaves a new shard on every rank.
absl::StatusOr<ResidentDataset> MakeResident(Cluster& cluster, const Command& command) {
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result made, cluster.Run(command));
  return ResidentDataset{.handle = command.dataset(),
                         .schema = std::make_shared<Schema>(made.reply.schema()),
                         .shards = {made.reply.shards().begin(), made.reply.shards().end()}};
}

}  // namespace

void DropDataset(Cluster& cluster, uint64_t handle) {
  Command command;
  command.set_dataset(handle);
  command.mutable_drop_dataset();
  cluster.Run(command).IgnoreError();
}

absl::StatusOr<std::shared_ptr<const ResidentDataset>> MakeSubset(Cluster& cluster,
                                                                  const ResidentDataset& source,
                                                                  Command::Subset which) {
  Command command;
  command.set_dataset(cluster.NewHandle());
  which.set_source(source.handle);
  *command.mutable_subset() = std::move(which);
  EMFOLD_ASSIGN_OR_RETURN(ResidentDataset made, MakeResident(cluster, command));
  const auto drop = [&cluster](const ResidentDataset* subset) {
    DropDataset(cluster, std::unique_ptr<const ResidentDataset>(subset)->handle);
  };
  return std::shared_ptr<const ResidentDataset>(new ResidentDataset(std::move(made)), drop);
}

absl::StatusOr<ResidentDataset> ConcatenateDatasets(Cluster& cluster, const ResidentDataset& first,
                                                    const ResidentDataset& second) {
  Command command;
  command.set_dataset(cluster.NewHandle());
  Command::Concatenate& parts = *command.mutable_concatenate();
  parts.set_first(first.handle);
  parts.set_second(second.handle);
  EMFOLD_ASSIGN_OR_RETURN(*parts.mutable_schema(),
                          ConcatenateSchemas(*first.schema, *second.schema));
  return MakeResident(cluster, command);
}

Load::Load(Cluster& cluster, const Splitter& splitter, v1::ReadOptions options)
    : cluster_(cluster),
      handle_(cluster.NewHandle()),
      options_(std::move(options)),
      lines_(splitter.header_lines()) {
  options_.set_format(splitter.format());
  Command command = NewCommand();
  for (const std::string& name : splitter.column_names())
    command.mutable_open_load()->add_column_names(name);
  *command.mutable_open_load()->mutable_options() = options_;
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
    for (const Sighting& sighting : piece.sightings()) {
      EMFOLD_RETURN_IF_ERROR(json_columns_.Add(sighting, rows_ + sighting.row()));
    }
    rows_ += piece.rows();
    lines_ += piece.lines();
    EMFOLD_RETURN_IF_ERROR(
        InContext(absl::StrCat("row ", rows_, " (line ", lines_, ")"), ToStatus(piece.error())));
    json_cells_ += piece.cells();
    EMFOLD_RETURN_IF_ERROR(CheckDensity(rows_, json_columns_.size(), json_cells_));
    pieces_.add_ranks(rank++);
    pieces_.add_rows(piece.rows());
  }
  return absl::OkStatus();
}

absl::StatusOr<ResidentDataset> Load::Finish() {
  EMFOLD_RETURN_IF_ERROR(opened_);
  if (rows_ == 0) {
    const bool has_header = options_.format() == v1::ReadOptions::FORMAT_CSV;
    return BadInput("the file has ", has_header ? "a header but " : "",
                    "no rows; add at least one");
  }
  Command command = NewCommand();
  *command.mutable_describe_load()->mutable_pieces() = pieces_;
  for (v1::Column& column : json_columns_.Columns())
    *command.mutable_describe_load()->add_columns() = std::move(column);
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result described, cluster_.Run(command));
  if (described.reply.columns().empty())
    return BadInput("the file's objects have no keys; add at least one");

  *command.mutable_settle()->mutable_pieces() = pieces_;
  SchemaInfo& schema = *command.mutable_settle()->mutable_schema();
  schema.set_rows(rows_);
  *schema.mutable_columns() = described.reply.columns();
  *schema.mutable_options() = options_;
  EMFOLD_RETURN_IF_ERROR(Schema(schema).CheckGrouping());
  absl::StatusOr<ResidentDataset> settled = MakeResident(cluster_, command);
  finished_ = settled.ok();
  return settled;
}

Command Load::NewCommand() const {
  Command command;
  command.set_dataset(handle_);
  return command;
}

}  // namespace emfold
