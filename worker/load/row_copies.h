#ifndef EMFOLD_WORKER_LOAD_ROW_COPIES_H_
#define EMFOLD_WORKER_LOAD_ROW_COPIES_H_

#include <span>

#include "worker/comm/transport.h"
#include "worker/data/shard.h"
#include "worker/load/shuffle_plan.h"

namespace emfold {

// Copies some columns of a shard's rows to wherever the plan takes them, with no other copy on the
// way. The plan may send a row twice. Every rank must call it together.
EncodedRows CopyRowsAlong(Transport& transport, const ShufflePlan& of_rows, const Shard& source,
                          std::span<const int> columns);

// Returns the schema of such a copy, from all the ranks' `rows` rows. It lacks the observations.
SchemaInfo DescribeCopy(Transport& transport, const Schema& source, std::span<const int> columns,
                        const EncodedRows& copied, int64_t rows);

// Sets the schema's counts of rows and cells to the sums over all the ranks.
void CountCells(Transport& transport, const EncodedRows& encoded, int64_t rows, SchemaInfo& schema);

// Moves the lengths of the rows' lists into `after`, and returns the plan for their cells.
ShufflePlan MoveList(Transport& transport, const ShufflePlan& of_rows, const Nesting& before,
                     Nesting& after);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_ROW_COPIES_H_
