#include "worker/model/language/spellings.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "worker/data/cell_text.h"
#include "worker/data/dates.h"

namespace emfold {
namespace {

constexpr auto kNormalFormC = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);

std::string Composed(const std::string& text) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                             std::ssize(text), &bytes, kNormalFormC);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  return size < 0 ? text : std::string(reinterpret_cast<const char*>(bytes), size);
}

// 10 for 10.0, which is how a program writes it once the column has become one of doubles.
absl::string_view WithoutZeroFraction(absl::string_view text) {
  const size_t point = text.find_last_not_of('0');
  if (point == absl::string_view::npos || text[point] != '.' || point + 1 == text.size())
    return text;
  const absl::string_view whole = text.substr(0, point);
  const absl::string_view digits = absl::StripPrefix(whole, "-");
  if (digits == "0") return digits;
  const bool is_plain =
      !digits.empty() && digits[0] != '0' && std::ranges::all_of(digits, absl::ascii_isdigit);
  return is_plain ? whole : text;
}

// The same for all the spellings of one label.
std::string Canonical(const std::string& spelling, bool ignores_case) {
  if (!std::ranges::all_of(spelling, absl::ascii_isascii)) return Composed(spelling);
  const absl::string_view plain = WithoutZeroFraction(spelling);
  const bool is_boolean = ignores_case && !std::isnan(ParseBoolean(plain));
  return is_boolean ? absl::AsciiStrToLower(plain) : std::string(plain);
}

bool AreBooleans(const Labels& labels) {
  return std::ranges::none_of(labels, [](const std::string& label) {
    return std::isnan(ParseBoolean(WithoutZeroFraction(label)));
  });
}

// Where each canonical spelling is, counted from 1, or failing that its first other spelling.
absl::flat_hash_map<std::string, int32_t> IndexByCanonical(const Labels& labels,
                                                           bool ignores_case) {
  absl::flat_hash_map<std::string, int32_t> index;
  for (int32_t position = 0; const std::string& label : labels) {
    const auto entry = index.try_emplace(Canonical(label, ignores_case), ++position).first;
    if (entry->first == label) entry->second = position;
  }
  return index;
}

// The time that a label such as 2024-01-31T09:30 or 09:30:00 means. Other forms may be codes.
std::optional<absl::Time> IsoTime(const std::string& label) {
  const bool is_date = label.size() >= 10 && label[4] == '-' && label[7] == '-';
  const bool is_clock = label.size() >= 8 && label[2] == ':' && label[5] == ':';
  const auto written = is_date || is_clock ? WrittenTime::Parse(label) : std::nullopt;
  return written ? written->In(v1::ReadOptions::DATE_ORDER_YMD) : std::nullopt;
}

// Fills in the `positions` that are still 0, where a known label is the same time.
void MatchTimes(const Labels& known, const Labels& spellings, std::vector<int32_t>& positions) {
  absl::flat_hash_map<absl::Time, int32_t> position_of_time;
  for (int i = 0; i < known.size(); ++i) {
    if (const auto time = IsoTime(known[i])) position_of_time.try_emplace(*time, i + 1);
  }
  for (int j = 0; j < spellings.size(); ++j) {
    const auto time = positions[j] == 0 ? IsoTime(spellings[j]) : std::nullopt;
    const auto found = time ? position_of_time.find(*time) : position_of_time.end();
    if (found != position_of_time.end()) positions[j] = found->second;
  }
}

}  // namespace

Labels DistinctLabels(const Labels& spellings) {
  std::vector<bool> is_kept(spellings.size());
  for (const auto& [canonical, position] : IndexByCanonical(spellings, AreBooleans(spellings)))
    is_kept[position - 1] = true;
  Labels labels;
  for (int j = 0; j < spellings.size(); ++j) {
    if (is_kept[j]) *labels.Add() = spellings[j];
  }
  return labels;
}

std::vector<int32_t> MatchLabels(const Labels& known, const Labels& spellings) {
  std::vector<int32_t> positions(spellings.size());
  if (known.empty()) return positions;
  absl::flat_hash_map<absl::string_view, int32_t> exact(known.size());
  for (int32_t position = 0; const std::string& label : known) exact[label] = ++position;
  for (int j = 0; j < spellings.size(); ++j) {
    if (const auto found = exact.find(spellings[j]); found != exact.end())
      positions[j] = found->second;
  }
  if (std::ranges::count(positions, 0) == 0) return positions;

  // What a spelling matches must not depend on the others, so a boolean's case never counts here.
  const auto canonical = IndexByCanonical(known, /*ignores_case=*/true);
  for (int j = 0; j < spellings.size(); ++j) {
    if (positions[j] > 0) continue;
    const auto found = canonical.find(Canonical(spellings[j], /*ignores_case=*/true));
    if (found != canonical.end()) positions[j] = found->second;
  }
  MatchTimes(known, spellings, positions);
  return positions;
}

}  // namespace emfold
