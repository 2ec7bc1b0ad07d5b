// Finds the FormatHints that one cell gives about its column's notation. ColumnBuilder collects
// them, and ResolveNotation and ResolveOrdering decide from those of the whole column.
#ifndef EMFOLD_WORKER_INPUT_TABLE_FORMAT_HINTS_H_
#define EMFOLD_WORKER_INPUT_TABLE_FORMAT_HINTS_H_

#include <array>
#include <cstdint>
#include <set>

#include "absl/strings/string_view.h"
#include "worker/data/schema_info.pb.h"

namespace emfold {
// A set of FormatHints, with one bit for each.
using FormatHints = uint32_t;

constexpr FormatHints Bit(FormatHint format_hint) {
  return FormatHints{1} << static_cast<unsigned>(format_hint);
}

// One way to read a date, and the hint that rules it out.
struct DateReading {
  v1::ReadOptions::DateOrder order;
  FormatHint against;
  absl::string_view name;
};
inline constexpr std::array<DateReading, 3> kDateReadings = {{
    {.order = v1::ReadOptions::DATE_ORDER_DMY, .against = FORMAT_HINT_NOT_DMY, .name = "dmy"},
    {.order = v1::ReadOptions::DATE_ORDER_MDY, .against = FORMAT_HINT_NOT_MDY, .name = "mdy"},
    {.order = v1::ReadOptions::DATE_ORDER_YMD, .against = FORMAT_HINT_NOT_YMD, .name = "ymd"},
}};

// Both take a cell that is not missing: the first if ParseNumber reads it, and the second if not.
FormatHints FormatHintsOfNumber(absl::string_view cell);
FormatHints FormatHintsOfText(absl::string_view cell);

// The years of a column's dates, under each of kDateReadings.
using YearsByReading = std::array<std::set<int>, kDateReadings.size()>;

// Also adds the cell's year to `years`. Returns 0 if the cell is neither a valid time nor a Period.
FormatHints FormatHintsOfTime(absl::string_view cell, YearsByReading& years);

// Whether the cell is ".", ".." or "None", which is missing among numbers or booleans but is a
// label among other text.
bool IsPlaceholder(absl::string_view cell);

// Whether the cell is a question mark or a dash, which is missing only among numbers. Beside yes
// and no, it is often a third answer.
bool IsMarkOfNoNumber(absl::string_view cell);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_TABLE_FORMAT_HINTS_H_
