// The arithmetic of a ColumnarFile's runs. Slice s of part p has the number p * kSlices + s.
#ifndef EMFOLD_WORKER_INPUT_ARROW_MODULE_SLICES_H_
#define EMFOLD_WORKER_INPUT_ARROW_MODULE_SLICES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/base/range.h"

namespace emfold {

inline constexpr int64_t kSlices = 32;

// `rows` has the number in each part, or 0 where that is unknown. A part is cut only if it has many
// rows, since whoever reads the second half must decode the first and drop it.
std::vector<Range> DivideIntoRuns(std::span<const int64_t> rows, int runs);

// The parts that a run has any slice of.
constexpr Range PartsOf(Range run) {
  return {.begin = run.begin / kSlices, .end = (run.end + kSlices - 1) / kSlices};
}

// How many of a part's rows lie before this slice of it.
constexpr int64_t RowsBefore(int64_t slice, int64_t rows_of_part) {
  return rows_of_part / kSlices * (slice % kSlices);
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_ARROW_MODULE_SLICES_H_
