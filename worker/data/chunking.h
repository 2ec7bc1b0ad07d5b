#ifndef EMFOLD_WORKER_DATA_CHUNKING_H_
#define EMFOLD_WORKER_DATA_CHUNKING_H_

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "worker/base/range.h"
#include "worker/kernels/tile.h"

namespace emfold {

// Cuts a dataset into chunks, the leaves of the tree that every sum follows. The cut looks at the
// data alone, which is why results do not depend on the ranks or the threads.
//
// Each row and each cell of a list is a step. An observation belongs to the chunk in which its
// first step falls, so none is split, and the chunks that a long one covers are empty.
class Chunking {
 public:
  // 4 to 8 sqrt(steps) steps a chunk. As the data grows there are more chunks to share out, and
  // more steps in each to pay for zeroing and adding its statistics. A large vocabulary means large
  // statistics, and so asks for larger chunks. Their number is a power of two, so that if the
  // ranks' is too, each rank holds just one subtree.
  explicit Chunking(int64_t steps, int64_t vocabulary = 0)
      : steps_(steps), blocks_{.begin = 0, .end = (steps + kBlockRows - 1) / kBlockRows} {
    const int64_t least_steps = std::max(
        {int64_t{kBlockRows}, static_cast<int64_t>(4 * std::sqrt(static_cast<double>(steps))),
         std::min(4 * vocabulary, steps / 32)});
    chunks_.end = static_cast<int64_t>(
        std::bit_floor(static_cast<uint64_t>(blocks_.end * kBlockRows / least_steps)));
  }

  // The contiguous run of chunks that a rank owns. It may be empty.
  Range ChunksOf(int rank, int ranks) const { return chunks_.Part(rank, ranks); }

  int OwnerOf(int64_t step, int ranks) const {
    return chunks_.PartOf(blocks_.PartOf(step / kBlockRows, static_cast<int>(chunks_.end)), ranks);
  }

  int64_t FirstStepOf(int64_t chunk) const {
    return chunk == 0 ? 0 : std::min(steps_, blocks_.Part(chunk, chunks_.end).begin * kBlockRows);
  }

 private:
  int64_t steps_;
  Range blocks_;
  Range chunks_;
};

// The chunks that one rank owns.
struct OwnChunks {
  int64_t first = 0;
  // The number of each one's first observation, and then the end of the last.
  std::vector<int64_t> edges = {0};

  Range all() const { return {.begin = first, .end = first + std::ssize(edges) - 1}; }
  Range ObservationsOf(int64_t chunk) const {
    return {.begin = edges[chunk - first], .end = edges[chunk - first + 1]};
  }
  Range observations() const { return {.begin = edges.front(), .end = edges.back()}; }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_CHUNKING_H_
