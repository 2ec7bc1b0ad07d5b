// The reduction of long arrays, which Answer uses for large statistics. It follows the same tree as
// any other, so the result has the bits of one TreeSum with AddInto. But the two ranks that meet at
// a node each add up half of the values, and take only that half further (recursive halving:
// Thakur, Rabenseifner and Gropp, 2005). No rank then moves more than twice the array, however many
// there are.
#ifndef EMFOLD_WORKER_COMM_PIECEWISE_SUM_H_
#define EMFOLD_WORKER_COMM_PIECEWISE_SUM_H_

#include <algorithm>
#include <bit>
#include <cstdint>

#include "worker/base/range.h"
#include "worker/comm/transport.h"
#include "worker/comm/tree_sum.h"

namespace emfold {

// A shorter array travels whole, inside a reply.
inline constexpr int64_t kLongSumValues = int64_t{1} << 15U;

// How many values are added up at a time. It grows with the ranks, so that the last halves are not
// too short to be worth a message.
inline int64_t ValuesOfPiece(int ranks) {
  return kLongSumValues * std::min<int64_t>(std::bit_floor(static_cast<unsigned>(ranks)), 16);
}

// Adds up these positions of every rank's subtrees, which have `size` values each. Every rank must
// call it together, and successive calls must cover the array in order. Rank 0's sum then holds the
// total, and the others nothing.
void SumPiecewise(Transport& transport, TreeSum& own, int64_t size, Range positions);

}  // namespace emfold

#endif  // EMFOLD_WORKER_COMM_PIECEWISE_SUM_H_
