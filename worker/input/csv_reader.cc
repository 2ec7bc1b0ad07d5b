#include "worker/input/csv_reader.h"

#include <bit>
#include <cstring>
#include <utility>

#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/input/limits.h"
#include "worker/input/lines.h"

namespace emfold {
namespace {

// The first of eight bytes that is the separator or an early control character, as tabs and line
// ends are. It is 8 if none is. A subtraction sets the top bit of each byte that was too small.
size_t FindCandidate(const char* bytes, char separator) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  const uint64_t differences = word ^ (kOnes * static_cast<unsigned char>(separator));
  const uint64_t small =
      ((differences - kOnes) & ~differences) | ((word - (kOnes * ('\r' + 1))) & ~word);
  return std::countr_zero(small & (kOnes << 7U)) / 8;
}

}  // namespace

std::string Separator::Name() const {
  switch (character) {
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    case '\t':
      return "tabs";
    case '|':
      return "bars";
    case ' ':
      return "spaces";
    default:
      return Quoted({&character, 1});
  }
}

absl::Status RecordTooLong(absl::string_view fix) {
  return BadInput("it is longer than the limit of ", kMaxRecordBytes >> 20U, " MiB; ", fix);
}

CsvReader::CsvReader(std::string text, Separator separator)
    : text_(std::move(text)), size_(text_.size()), separator_(separator) {
  text_.append(kSpareBytes, '\r');
}

bool CsvReader::NextLine() {
  if (at_ == size_) return false;
  at_ += text_[at_] == '\r' && text_[at_ + 1] == '\n' ? 2 : 1;
  ++lines_;
  return true;
}

absl::Status CsvReader::ReadRecord(std::vector<absl::string_view>& cells) {
  const size_t begin = at_;
  absl::Status status = ReadCells(cells);
  if (at_ - begin <= kMaxRecordBytes) return status;
  return RecordTooLong("look there for a quote that never closes");
}

absl::Status CsvReader::ReadCells(std::vector<absl::string_view>& cells) {
  cells.clear();
  SkipPadding();
  while (cells.size() < kMaxColumns) {
    if (text_[at_] == '"') {
      EMFOLD_ASSIGN_OR_RETURN(const absl::string_view cell, ReadQuotedCell());
      cells.push_back(cell);
      if (separator_.character != ' ') SkipPadding();
      if (!EndsCell(text_[at_])) {
        return BadInput("cell ", cells.size(),
                        " goes on after its closing quote; inside quotes, write a quote twice");
      }
    } else {
      cells.push_back(ReadPlainCell());
    }
    if (IsLineEnd(text_[at_])) return absl::OkStatus();
    ++at_;
    SkipPadding();
    if (separator_.character == ' ' && IsLineEnd(text_[at_])) return absl::OkStatus();
  }
  return BadInput("it has more cells than the limit of ", kMaxColumns,
                  " columns; where columns are data, such as words, write a JSON list of them");
}

absl::string_view CsvReader::ReadPlainCell() {
  const char* const begin = text_.data() + at_;
  const char* end = begin;
  while (true) {
    const size_t skipped = FindCandidate(end, separator_.character);
    if (skipped == 8) {
      end += 8;
    } else if (end += skipped; EndsCell(*end)) {
      break;
    } else {
      ++end;
    }
  }
  at_ += end - begin;
  while (end != begin && separator_.IsPadding(end[-1])) --end;
  return {begin, static_cast<size_t>(end - begin)};
}

absl::StatusOr<absl::string_view> CsvReader::ReadQuotedCell() {
  // Doubled quotes are undone in place: `kept` trails the reading position.
  const size_t begin = ++at_;
  size_t kept = begin;
  while (at_ < size_) {
    const char character = text_[at_++];
    if (character == '"') {
      if (text_[at_] != '"') return absl::string_view(&text_[begin], kept - begin);
      ++at_;
    } else if (character == '\n' || (character == '\r' && text_[at_] != '\n')) {
      ++lines_;
    }
    text_[kept++] = character;
  }
  return BadInput("a quote opens here and never closes; close it, or remove it");
}

bool CsvReader::EndsCell(char character) const {
  return separator_.Is(character) || IsLineEnd(character);
}

void CsvReader::SkipPadding() {
  while (separator_.IsPadding(text_[at_])) ++at_;
}

}  // namespace emfold
