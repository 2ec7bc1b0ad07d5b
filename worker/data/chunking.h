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

// Cuts a dataset into chunks, the leaves of the TreeSum that every pass follows, and assigns the
// chunks to ranks. The cuts depend only on the data, which is why results do not depend on the
// number of ranks or threads.
//
// Sizes are measured in steps: each row and each cell of a list is one. An observation belongs to
// the chunk that contains its first step, so none is split, and a long one can leave chunks empty.
class Chunking {
 public:
  // A chunk has 4 to 8 times sqrt(steps) steps. More data thus gives both more chunks to share out,
  // and more work in each to pay for zeroing and adding its statistics. A large `vocabulary`
  // (number of labels) means large statistics, and so larger chunks. The number of chunks is a
  // power of two, so that if the number of ranks is too, each rank holds exactly one subtree.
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

  // The rank that owns the chunk containing `step`.
  int OwnerOf(int64_t step, int ranks) const {
    return chunks_.PartOf(blocks_.PartOf(step / kBlockRows, static_cast<int>(chunks_.end)), ranks);
  }

  int64_t chunks() const { return chunks_.end; }
  int64_t FirstStepOf(int64_t chunk) const {
    return chunk == 0 ? 0 : std::min(steps_, blocks_.Part(chunk, chunks_.end).begin * kBlockRows);
  }

 private:
  int64_t steps_;
  Range blocks_;
  Range chunks_;
};

// Where an observation lies in its sequence, in a dataset whose long sequences have been cut.
struct Segment {
  // Its place among all the dataset's segments, or -1 if it is a whole sequence.
  int32_t number = -1;
  bool opens = true;
  bool closes = true;

  bool is_whole() const { return number < 0; }
};

// The chunks that one rank owns.
struct OwnChunks {
  int64_t first = 0;
  // The first observation of each chunk, and then the end of the last chunk.
  std::vector<int64_t> edges = {0};

  Range all() const { return {.begin = first, .end = first + std::ssize(edges) - 1}; }
  Range ObservationsOf(int64_t chunk) const {
    return {.begin = edges[chunk - first], .end = edges[chunk - first + 1]};
  }
  Range observations() const { return {.begin = edges.front(), .end = edges.back()}; }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_CHUNKING_H_
