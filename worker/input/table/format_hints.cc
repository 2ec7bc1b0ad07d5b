#include "worker/input/table/format_hints.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "worker/data/cell_text.h"
#include "worker/data/dates.h"
#include "worker/data/periods.h"

namespace emfold {
FormatHints FormatHintsOfNumber(absl::string_view cell) {
  const size_t point = cell.find('.');
  if (point == absl::string_view::npos) return 0;
  const size_t first = absl::ascii_isdigit(cell[0]) || point == 0 ? 0 : 1;
  const absl::string_view fraction = cell.substr(point + 1);
  const bool could_be_thousands = point > first && point <= first + 3 && cell[first] != '0' &&
                                  fraction.size() == 3 &&
                                  std::ranges::all_of(fraction, absl::ascii_isdigit);
  return Bit(could_be_thousands ? FORMAT_HINT_DOUBTFUL_POINT : FORMAT_HINT_DECIMAL_POINT);
}

FormatHints FormatHintsOfText(absl::string_view cell) {
  if (IsPlaceholder(cell)) return Bit(cell[0] == '.' ? FORMAT_HINT_DOT : FORMAT_HINT_NONE);
  if (IsMarkOfNoNumber(cell))
    return Bit(cell == "?" ? FORMAT_HINT_QUESTION_MARK : FORMAT_HINT_DASH);
  const std::string with_point = PlainNumber(cell, '.');
  const std::string with_comma = PlainNumber(cell, ',');
  if (with_point.empty())
    return Bit(with_comma.empty() ? FORMAT_HINT_WORD : FORMAT_HINT_DECIMAL_COMMA);
  if (with_comma.empty()) return Bit(FORMAT_HINT_DECIMAL_POINT);
  if (with_point == with_comma) return 0;
  return Bit(absl::StrContains(cell, ',') ? FORMAT_HINT_DOUBTFUL_COMMA
                                          : FORMAT_HINT_DOUBTFUL_POINT);
}

FormatHints FormatHintsOfTime(absl::string_view cell, YearsByReading& years) {
  const std::optional<WrittenTime> written = WrittenTime::Parse(cell);
  if (!written) {
    const std::optional<Period> period = Period::Parse(cell);
    if (!period) return 0;
    for (std::set<int>& of_reading : years) of_reading.insert(period->year);
    return Bit(FORMAT_HINT_TIME);
  }
  FormatHints format_hints = Bit(FORMAT_HINT_TIME);
  std::optional<absl::Time> meaning;
  for (size_t i = 0; i < kDateReadings.size(); ++i) {
    const std::optional<absl::Time> time = written->In(kDateReadings[i].order);
    if (!time) {
      format_hints |= Bit(kDateReadings[i].against);
      continue;
    }
    years[i].insert(written->YearIn(kDateReadings[i].order));
    if (std::exchange(meaning, time).value_or(*time) != *time)
      format_hints |= Bit(FORMAT_HINT_DOUBTFUL_DATE);
  }
  return meaning ? format_hints : 0;
}

bool IsPlaceholder(absl::string_view cell) {
  return cell == "." || cell == ".." || absl::EqualsIgnoreCase(cell, "none");
}

bool IsMarkOfNoNumber(absl::string_view cell) {
  return cell == "?" || cell == "-" || cell == "--" || cell == "–" || cell == "—";
}

}  // namespace emfold
