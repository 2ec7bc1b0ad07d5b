#include "worker/data/csv_reader.h"

#include "proto/support/status.h"

namespace emfold {
namespace {

constexpr bool EndsCell(char character) { return character == ',' || IsLineEnd(character); }

}  // namespace

// A std::string ends in a readable '\0', so looking one character ahead is always safe.

bool CsvReader::NextLine() {
  if (AtEnd()) return false;
  at_ += text_[at_] == '\r' && text_[at_ + 1] == '\n' ? 2 : 1;
  ++lines_;
  return true;
}

absl::Status CsvReader::ReadRecord(std::vector<absl::string_view>& cells) {
  cells.clear();
  while (true) {
    SkipPadding();
    if (text_[at_] == '"') {
      EMFOLD_ASSIGN_OR_RETURN(const absl::string_view cell, ReadQuotedCell());
      cells.push_back(cell);
      SkipPadding();
      if (!AtEnd() && !EndsCell(text_[at_])) {
        return BadInput("cell ", cells.size(),
                        " goes on after its closing quote; inside quotes, write a quote twice");
      }
    } else {
      cells.push_back(ReadPlainCell());
    }
    if (text_[at_] != ',') return absl::OkStatus();
    ++at_;
  }
}

absl::string_view CsvReader::ReadPlainCell() {
  const char* const begin = text_.data() + at_;
  const char* const limit = text_.data() + text_.size();
  const char* end = begin;
  while (end != limit && !EndsCell(*end)) ++end;
  at_ += end - begin;
  while (end != begin && IsPadding(end[-1])) --end;
  return {begin, static_cast<size_t>(end - begin)};
}

absl::StatusOr<absl::string_view> CsvReader::ReadQuotedCell() {
  // Doubled quotes are undone in place: `kept` trails the reading position.
  const size_t begin = ++at_;
  size_t kept = begin;
  while (!AtEnd()) {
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

void CsvReader::SkipPadding() {
  while (IsPadding(text_[at_])) ++at_;
}

}  // namespace emfold
