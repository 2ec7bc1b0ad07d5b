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

double ParseNumber(absl::string_view cell) {
  if (cell.size() > 1 && cell[0] == '+' && cell[1] != '-') cell.remove_prefix(1);
  double number = std::numeric_limits<double>::quiet_NaN();
  const char* const end = cell.data() + cell.size();
  const bool whole_cell = fast_float::from_chars(cell.data(), end, number).ptr == end;
  return whole_cell ? number : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace emfold
