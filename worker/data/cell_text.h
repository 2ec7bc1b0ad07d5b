// What the text of one cell means.
#ifndef EMFOLD_WORKER_DATA_CELL_TEXT_H_
#define EMFOLD_WORKER_DATA_CELL_TEXT_H_

#include <cmath>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "emfold/v1/dataset.pb.h"

namespace emfold {

bool IsMissing(absl::string_view cell, const v1::ReadOptions& options);

// The nearest double, in any locale; infinite if it overflows; NaN if the text is not a number.
double ParseNumber(absl::string_view cell);

// A date, with or without a time of day and an offset, in ISO 8601's order. No offset means UTC.
std::optional<absl::Time> ParseInstant(absl::string_view cell);

inline bool IsFractional(double number) {
  return std::isfinite(number) && number != std::trunc(number);
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_CELL_TEXT_H_
