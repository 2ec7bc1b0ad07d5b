// Estimates of the peak memory that it takes to make a dataset, by a load, a subset or an append.
// Rank 0 claims these amounts from the MemoryBudget before it runs the command.
#ifndef EMFOLD_SERVER_CLUSTER_FOOTPRINT_H_
#define EMFOLD_SERVER_CLUSTER_FOOTPRINT_H_

#include <cstdint>
#include <memory>
#include <span>

#include "server/cluster/memory_budget.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

class ResidentDataset;

// A command that takes more memory than this on a rank may take longer than a time slice.
inline constexpr int64_t kBytesInSlice = 10'000'000;

// The memory of the copies of a schema that a rank holds while it repartitions rows.
int64_t BytesToRepartitionSchema(const SchemaInfo& schema);

// The peak memory on each rank while it makes the new dataset.
RankBytes BytesToTakeSubset(const ResidentDataset& source, const Command::Subset& which);
RankBytes BytesToConcatenate(std::span<const std::shared_ptr<const ResidentDataset>> parts,
                             const SchemaInfo& whole);
// For stored rows, whose shards took this many bytes in all.
RankBytes BytesToRestore(const SchemaInfo& schema, int64_t bytes_of_shards, int ranks);

}  // namespace emfold

#endif  // EMFOLD_SERVER_CLUSTER_FOOTPRINT_H_
