// A *stratum* is the rows that have one value in the column of `fit --by`. Users call it a group,
// but in the code a group is a sequence of rows. Each stratum goes whole to one rank, where a
// thread makes it a dataset of its own.
#ifndef EMFOLD_WORKER_LOAD_STRATA_H_
#define EMFOLD_WORKER_LOAD_STRATA_H_

#include <span>

#include "absl/status/statusor.h"
#include "worker/comm/transport.h"
#include "worker/data/shard.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// Returns this rank's strata, as the observations of a shard that no pass can run on. Every rank
// must call it together.
Shard GatherStrata(Transport& transport, const Shard& source, std::span<const int> columns,
                   const Command::Subset::Strata& strata);

// Returns what a load of these rows alone would give, in the first `columns` columns. Only their
// numbers in the file stay as they were. Without `all_labels`, a column of numbers that has too
// many for labels in the whole dataset has none here either, which saves most of the time.
absl::StatusOr<Shard> LoadStratum(const Shard& strata, Range rows, int columns,
                                  const v1::ReadOptions& options, bool all_labels);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_STRATA_H_
