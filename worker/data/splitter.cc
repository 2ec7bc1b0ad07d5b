#include "worker/data/splitter.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/data/csv_reader.h"

namespace emfold {
namespace {

constexpr size_t kNowhere = absl::string_view::npos;
constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr const char* kLineEnds = "\r\n";

bool OpensCell(absl::string_view text, size_t quote) {
  while (quote > 0 && IsPadding(text[quote - 1])) --quote;
  return quote == 0 || text[quote - 1] == ',' || IsLineEnd(text[quote - 1]);
}

// Just past the quoted cell that opens at `quote`, or kNowhere if it is still open.
size_t SkipQuotedCell(absl::string_view text, size_t quote) {
  while (quote < text.size() && text[quote] == '"') {
    quote = text.find('"', quote + 1);
    if (quote == kNowhere) return kNowhere;
    ++quote;
  }
  return quote;
}

// Where the last record that has a line end after it stops, or 0. It reads quotes as CsvReader
// does, but hops from one to the next.
size_t EndOfLastRecord(absl::string_view text) {
  size_t end = 0;
  for (size_t outside = 0; outside < text.size();) {
    const size_t quote = text.find('"', outside);
    const size_t line_end = text.substr(outside, quote - outside).find_last_of(kLineEnds);
    if (line_end != kNowhere) end = outside + line_end;
    if (quote == kNowhere) break;
    outside = OpensCell(text, quote) ? SkipQuotedCell(text, quote) : quote + 1;
  }
  while (end > 0 && IsLineEnd(text[end - 1])) --end;
  return end;
}

size_t EndOfLastLine(absl::string_view text) {
  const size_t line_end = text.find_last_of(kLineEnds);
  return line_end == kNowhere ? 0 : text.find_last_not_of(kLineEnds, line_end) + 1;
}

}  // namespace

absl::Status Splitter::DetectFormat() {
  const size_t first = pending_.find_first_not_of(" \t\r\n");
  if (format_ != v1::ReadOptions::FORMAT_UNSPECIFIED || first == kNowhere) return absl::OkStatus();
  if (pending_[first] == '[' &&
      absl::StartsWith(
          absl::StripLeadingAsciiWhitespace(absl::string_view(pending_).substr(first + 1)), "{")) {
    return BadInput(
        "the file is one JSON array; write each object on a line of its own, as `jq -c '.[]'` "
        "does");
  }
  format_ =
      pending_[first] == '{' ? v1::ReadOptions::FORMAT_JSON_LINES : v1::ReadOptions::FORMAT_CSV;
  return absl::OkStatus();
}

absl::StatusOr<std::string> Splitter::Add(absl::string_view bytes) {
  pending_.append(bytes.data(), bytes.size());
  if (!started_ && pending_.size() >= kByteOrderMark.size()) {
    started_ = true;
    if (absl::StartsWith(pending_, kByteOrderMark)) pending_.erase(0, kByteOrderMark.size());
  }
  if (!started_ || pending_.size() < next_cut_at_) return "";

  EMFOLD_RETURN_IF_ERROR(DetectFormat());
  const size_t end = is_json() ? EndOfLastLine(pending_) : EndOfLastRecord(pending_);
  if (pending_.size() - end > kMaxRecordBytes) {
    return BadInput("the row that starts ", Quoted(absl::string_view(pending_).substr(end)),
                    " is longer than the limit of ", kMaxRecordBytes >> 20U, " MiB; ",
                    is_json() ? "give each step a line of its own, and use --group-by"
                              : "look there for a quote that never closes");
  }
  // Doubling keeps the search through one long record linear.
  next_cut_at_ = std::clamp(2 * (pending_.size() - end), piece_bytes_, kMaxRecordBytes + 1);
  return Cut(end);
}

absl::StatusOr<std::string> Splitter::Finish() {
  EMFOLD_RETURN_IF_ERROR(DetectFormat());
  EMFOLD_ASSIGN_OR_RETURN(std::string piece, Cut(pending_.find_last_not_of(kLineEnds) + 1));
  if (column_names_.empty() && !is_json()) {
    return BadInput("the file is empty; it needs a line of column names, then the rows");
  }
  return piece;
}

absl::StatusOr<std::string> Splitter::Cut(size_t length) {
  std::string piece = pending_.substr(0, length);
  pending_.erase(0, length);
  if (is_json()) {
    header_lines_ = 1;  // The first record is on line 1 although no line end comes before it.
  } else if (column_names_.empty() && !piece.empty()) {
    EMFOLD_RETURN_IF_ERROR(InContext("the header", TakeHeader(piece)));
  }
  return piece;
}

absl::Status Splitter::TakeHeader(std::string& piece) {
  CsvReader reader(piece);
  std::vector<absl::string_view> names;
  EMFOLD_RETURN_IF_ERROR(reader.ReadRecord(names));
  while (IsBlank(names) && reader.NextLine()) EMFOLD_RETURN_IF_ERROR(reader.ReadRecord(names));
  header_lines_ += reader.lines();
  piece.erase(0, reader.position());
  if (IsBlank(names)) return absl::OkStatus();

  absl::flat_hash_set<absl::string_view> seen;
  for (const absl::string_view name : names) {
    if (!IsUtf8(name) || absl::StrContains(name, '\0')) {
      return BadInput(Quoted(name), " is not UTF-8 text; save the file as CSV in UTF-8");
    }
    if (!name.empty() && !seen.insert(name).second) {
      return BadInput("two columns are named ", Quoted(name),
                      "; rename one, or add a header if this line is data");
    }
    column_names_.emplace_back(name);
  }
  ++header_lines_;
  return absl::OkStatus();
}

}  // namespace emfold
