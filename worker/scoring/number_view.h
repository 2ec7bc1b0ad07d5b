// A column of floating-point cells that stays in its owner's memory, such as one column of a NumPy
// array in any layout. A LocalTable reads its numbers through these.
#ifndef EMFOLD_WORKER_SCORING_NUMBER_VIEW_H_
#define EMFOLD_WORKER_SCORING_NUMBER_VIEW_H_

#include <algorithm>
#include <cstdint>

#include "worker/base/range.h"

namespace emfold {

struct NumberView {
  // The cell of row 0. It need not be aligned.
  const char* first = nullptr;
  // The bytes from one row to the next, which may be 0 or negative.
  int64_t stride = 0;
  // Whether the cells have 32 bits, and not 64.
  bool is_float = false;

  struct Gaps {
    int64_t missing = 0;
    int64_t infinite = 0;
  };
  // Adds these rows' cells that are not finite to the counts.
  void Count(Range rows, Gaps& gaps) const;
  // Writes the numbers that an upload of these rows would hold.
  void CopyTo(Range rows, double* numbers) const;
};

// Cuts the rows into short runs. If the columns are those of one row-major matrix, a run then stays
// in the cache while `visit` reads each column's part of it.
template <typename Visit>
void ForEachRun(Range rows, Visit visit) {
  constexpr int64_t kRowsInRun = 128;
  for (int64_t begin = rows.begin; begin < rows.end; begin += kRowsInRun)
    visit(Range{.begin = begin, .end = std::min(begin + kRowsInRun, rows.end)});
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_SCORING_NUMBER_VIEW_H_
