#include "proto/cpp/support/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/cpp/support/number_text.h"
#include "simdjson.h"

namespace emfold {
namespace {

// The length in bytes of the control character that starts the text, or 0 if there is none. Beyond
// ASCII's there are U+0080 to U+009F, and those that change the direction of writing.
size_t LengthOfControl(absl::string_view text) {
  const auto starts_between = [text](absl::string_view least, absl::string_view greatest) {
    return least <= text && text.substr(0, greatest.size()) <= greatest;
  };
  if (absl::ascii_iscntrl(text[0])) return 1;
  if (starts_between("\xC2\x80", "\xC2\x9F")) return 2;
  // NOLINTBEGIN(misc-misleading-bidirectional): these are the very characters to escape.
  if (starts_between("\xE2\x80\xAA", "\xE2\x80\xAE")) return 3;
  return starts_between("\xE2\x81\xA6", "\xE2\x81\xA9") ? 3 : 0;
  // NOLINTEND(misc-misleading-bidirectional)
}

}  // namespace

std::string FormatNumber(double value) {
  std::array<char, kMaxCharsOfNumber> buffer{};
  return {buffer.data(), WriteNumber(value, buffer.data())};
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
  while (!text.empty()) {
    const bool is_stray = !valid && !absl::ascii_isascii(text[0]);
    const size_t escaped = is_stray ? 1 : LengthOfControl(text);
    for (const unsigned char byte : text.substr(0, escaped))
      absl::StrAppendFormat(&printable, "\\x%02x", byte);
    if (escaped == 0) printable += text[0];
    text.remove_prefix(std::max<size_t>(escaped, 1));
  }
  return printable;
}

absl::string_view StartOf(absl::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && !StartsCharacter(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

std::string Quoted(absl::string_view text) {
  const absl::string_view start = StartOf(text, 60);
  return absl::StrCat("\"", Printable(start), start.size() < text.size() ? "...\"" : "\"");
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
