// What the text of one cell means.
#ifndef EMFOLD_WORKER_DATA_CELL_TEXT_H_
#define EMFOLD_WORKER_DATA_CELL_TEXT_H_

#include <cmath>

#include "absl/strings/string_view.h"
#include "emfold/v1/dataset.pb.h"

namespace emfold {

bool IsMissing(absl::string_view cell, const v1::ReadOptions& options);

// The nearest double, in any locale; infinite if it overflows; NaN if the text is not a number.
double ParseNumber(absl::string_view cell);

inline bool IsFractional(double number) {
  return std::isfinite(number) && number != std::trunc(number);
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_CELL_TEXT_H_
