// The second phase of a load, once the totals and the columns' types are known: the rows move to
// the ranks that own their chunks, and become Shards. Appends and subsets end in the same way.
#ifndef EMFOLD_WORKER_LOAD_REPARTITION_H_
#define EMFOLD_WORKER_LOAD_REPARTITION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "worker/comm/transport.h"
#include "worker/data/shard.h"
#include "worker/load/grouping.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// Moves every row from the rank that parsed it to the owner of its chunk. Every rank must call it
// together. It moves one column at a time, so a rank never holds more than one column twice.
Shard Repartition(Transport& transport, const Schema& draft, EncodedRows rows,
                  const Command::Pieces& pieces);

// The same for rows taken from existing shards. It fills in the schema's counts of rows and cells.
Shard RepartitionEncoded(Transport& transport, SchemaInfo schema, EncodedRows rows,
                         RowOrigins origins);

// Whether each row is an observation of one step.
inline bool IsFlat(const Schema& schema) { return !schema.is_grouped() && schema.lists().empty(); }

// The chunks that a rank owns of a flat dataset.
OwnChunks ChunksOfFlatRows(int64_t rows, int rank, int ranks);

// Returns SchemaInfo::empty_rows. `count_all` counts what FindEmptyRows finds in the whole dataset,
// and is called only if the schema allows such rows.
int64_t CountEmptyRows(const Schema& schema, absl::FunctionRef<int64_t()> count_all);

// RepartitionEncoded for a flat schema, which takes almost no extra memory. `places` are the
// positions of this rank's rows in the new dataset. `file_rows` are their positions in the file,
// which every rank may leave out if they are the same.
Shard RepartitionFlat(Transport& transport, SchemaInfo schema, EncodedRows rows,
                      std::span<const Range> places, std::optional<RowVector<int64_t>> file_rows);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_REPARTITION_H_
