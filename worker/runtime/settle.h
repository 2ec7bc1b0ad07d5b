// The second phase of a load, when the totals and the types are known.
#ifndef EMFOLD_WORKER_RUNTIME_SETTLE_H_
#define EMFOLD_WORKER_RUNTIME_SETTLE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "worker/comm/transport.h"
#include "worker/data/shard.h"
#include "worker/runtime/commands.pb.h"
#include "worker/runtime/grouping.h"

namespace emfold {

// Moves every row from the rank that parsed it to the owner of its chunk. All ranks enter together.
// It goes a column at a time, so a rank holds its data twice for only one column.
Shard Settle(Transport& transport, const Schema& draft, EncodedRows rows,
             const Command::Pieces& pieces);

// The same for rows that are encoded already. It counts the schema's rows and cells itself.
Shard Resettle(Transport& transport, SchemaInfo schema, EncodedRows rows,
               const RowOrigins& origins);

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_SETTLE_H_
