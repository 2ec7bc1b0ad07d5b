#include "worker/data/cell_text.h"

#include <algorithm>
#include <limits>

#include "absl/strings/match.h"
#include "fast_float/fast_float.h"

namespace emfold {

bool IsMissing(absl::string_view cell, const v1::ReadOptions& options) {
  if (cell.empty()) return true;
  if (!options.no_default_missing() && (cell.front() == 'n' || cell.front() == 'N')) {
    for (const char* spelling : {"NA", "N/A", "NaN", "null"}) {
      if (absl::EqualsIgnoreCase(cell, spelling)) return true;
    }
  }
  return std::find(options.missing().begin(), options.missing().end(), cell) !=
         options.missing().end();
}

std::optional<absl::Time> ParseInstant(absl::string_view cell) {
  // Abseil would take the first number of 01-02-03 for a year.
  if (cell.find('-') != 4) return std::nullopt;
  std::string text(cell);
  if (const size_t space = text.find(' '); space != std::string::npos) text[space] = 'T';
  absl::Time time;
  for (const char* format : {"%Y-%m-%d", "%Y-%m-%dT%H:%M:%E*S", "%Y-%m-%dT%H:%M:%E*S %Ez",
                             "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M %Ez", "%Y-%m"}) {
    if (absl::ParseTime(format, text, &time, /*err=*/nullptr)) return time;
  }
  return std::nullopt;
}

double ParseNumber(absl::string_view cell) {
  if (cell.size() > 1 && cell[0] == '+' && cell[1] != '-') cell.remove_prefix(1);
  double number = std::numeric_limits<double>::quiet_NaN();
  const char* const end = cell.data() + cell.size();
  const bool whole_cell = fast_float::from_chars(cell.data(), end, number).ptr == end;
  return whole_cell ? number : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace emfold
