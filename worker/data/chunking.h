#ifndef EMFOLD_WORKER_DATA_CHUNKING_H_
#define EMFOLD_WORKER_DATA_CHUNKING_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "worker/base/range.h"
#include "worker/kernels/tile.h"

namespace emfold {

// Cuts a dataset into chunks, the leaves of the tree that every sum follows. The cut looks at the
// data alone, which is why results do not depend on the ranks or the threads.
class Chunking {
 public:
  // About 4 sqrt(rows) rows a chunk. As the data grows there are more chunks to share out, and
  // more rows in each to pay for zeroing and adding its statistics.
  explicit Chunking(int64_t rows)
      : rows_(rows),
        chunk_rows_(static_cast<int64_t>(std::bit_ceil(std::max<uint64_t>(
            kBlockRows, static_cast<uint64_t>(4 * std::sqrt(static_cast<double>(rows))))))) {}

  int64_t chunk_rows() const { return chunk_rows_; }
  int64_t chunks() const { return (rows_ + chunk_rows_ - 1) / chunk_rows_; }

  // The contiguous run of chunks that a rank owns. It may be empty.
  Range ChunksOf(int rank, int ranks) const {
    return Range{.begin = 0, .end = chunks()}.Part(rank, ranks);
  }

  Range RowsOf(Range chunks) const {
    return {.begin = std::min(rows_, chunks.begin * chunk_rows_),
            .end = std::min(rows_, chunks.end * chunk_rows_)};
  }

  Range RowsOf(int64_t chunk) const { return RowsOf({.begin = chunk, .end = chunk + 1}); }

 private:
  int64_t rows_;
  int64_t chunk_rows_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_CHUNKING_H_
