// Works out where every row belongs when observations differ in size, because rows are grouped or
// hold lists. Observations are numbered by their first appearance in the file. Each id is hashed to
// one rank that adds up its rows, so no rank holds more than its share of the groups.
#ifndef EMFOLD_WORKER_LOAD_GROUPING_H_
#define EMFOLD_WORKER_LOAD_GROUPING_H_

#include <cstdint>
#include <span>

#include "worker/comm/transport.h"
#include "worker/data/chunking.h"
#include "worker/data/encoded.h"
#include "worker/data/schema.h"
#include "worker/data/shard.h"
#include "worker/load/shuffle_plan.h"

namespace emfold {

// Where a rank's parsed rows must go, and how the rows that it receives form chunks and groups.
struct Arrangement {
  ShufflePlan shuffle;
  OwnChunks chunks;
  Shard::Groups groups;
  // The number in the whole dataset.
  int64_t observations;
};

// Where the rows that a rank holds came from.
struct RowOrigins {
  RowVector<int64_t> file_rows;
  // The number of rows in the whole file, of which a subset has only some.
  int64_t file_size = 0;
  // If not empty, a key for each row's group, which replaces the column of ids.
  RowTexts groups;
};

// Leaves each group's rows in the file's order. Every rank must call it together.
Arrangement ArrangeObservations(Transport& transport, const Schema& schema,
                                const EncodedRows& parsed, RowOrigins origins);

// The arrays that ArrangeObservations has for each row never take more than this.
inline constexpr int64_t kMaxBytesToArrangeRow = 128;

// The most memory that it and SortByTime take on a rank with these rows, or 0 if neither is needed.
int64_t BytesToArrange(const v1::ReadOptions& options, bool has_lists, int64_t rows, int64_t groups,
                       int ranks);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_GROUPING_H_
