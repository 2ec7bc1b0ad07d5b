// Finds the distinct rows of a flat dataset, and how often each occurs, for a folded subset.
//
// Each rank counts its own rows by their codes. It sends each pattern to the rank that its hash
// names, which adds up the counts and returns the total to the holder of the first occurrence. So
// no rank holds all the patterns unless they are few, and the result is the same on any cluster.
#ifndef EMFOLD_WORKER_LOAD_DISTINCT_ROWS_H_
#define EMFOLD_WORKER_LOAD_DISTINCT_ROWS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/comm/transport.h"
#include "worker/data/shard.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

struct DistinctRow {
  // Its position in the shard.
  int64_t row;
  // In the whole dataset.
  int64_t count;
};

// The working memory of FindDistinctRows for each distinct row of a rank.
int64_t BytesOfDistinctRow(const Schema& schema, std::span<const int> columns);

// Returns the rows of this shard that no earlier row equals in `columns`, in order. Those columns
// must have codes. If there are more than `fold.max_rows` in all, every rank returns none. Every
// rank must call it together.
std::vector<DistinctRow> FindDistinctRows(Transport& transport, const Shard& source,
                                          std::span<const int> columns,
                                          const Command::Subset::Fold& fold);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_DISTINCT_ROWS_H_
