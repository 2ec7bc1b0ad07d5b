#include "worker/runtime/resident_dataset.h"

#include <utility>

#include "proto/support/status.h"
#include "worker/runtime/concatenate.h"

namespace emfold {

absl::StatusOr<ResidentDataset> MakeResident(Cluster& cluster, const Command& command) {
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result made, cluster.Run(command));
  return ResidentDataset{.handle = command.dataset(),
                         .schema = std::make_shared<Schema>(made.reply.schema()),
                         .shards = {made.reply.shards().begin(), made.reply.shards().end()}};
}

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

}  // namespace emfold
