#include "proto/support/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "simdjson.h"

namespace emfold {
std::string FormatNumber(double value) {
  std::array<char, 32> buffer{};
  const bool whole = std::abs(value) < 1e15 && value == std::trunc(value);
  const auto written =
      whole ? std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::fixed)
            : std::to_chars(buffer.begin(), buffer.end(), value);
  return {buffer.data(), written.ptr};
}

std::string FormatBytes(double bytes) {
  for (const char* unit : {"B", "kB", "MB", "GB"}) {
    if (bytes < 999.5) return absl::StrFormat("%.3g %s", bytes, unit);
    bytes /= 1000;
  }
  return absl::StrFormat("%.3g TB", bytes);
}

std::string Counted(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

bool IsUtf8(absl::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

size_t CountCharacters(absl::string_view text) {
  return std::ranges::count_if(text, StartsCharacter);
}

std::string Printable(absl::string_view text) {
  const bool valid = IsUtf8(text);
  std::string printable;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (absl::ascii_iscntrl(byte) || (!valid && !absl::ascii_isascii(byte))) {
      absl::StrAppendFormat(&printable, "\\x%02x", byte);
    } else {
      printable += character;
    }
  }
  return printable;
}

std::string Quoted(absl::string_view text) {
  size_t length = 60;
  if (text.size() <= length) return absl::StrCat("\"", Printable(text), "\"");
  while (length > 0 && !StartsCharacter(text[length])) --length;
  return absl::StrCat("\"", Printable(text.substr(0, length)), "...\"");
}

std::string QuotedList(std::span<const std::string> names) {
  constexpr size_t kListed = 12;
  std::string list;
  for (size_t i = 0; i < names.size() && i < kListed; ++i) {
    absl::StrAppend(&list, i == 0 ? "" : ", ", Quoted(names[i]));
  }
  if (names.size() > kListed) absl::StrAppend(&list, " and ", names.size() - kListed, " more");
  return list;
}

}  // namespace emfold
