#ifndef EMFOLD_WORKER_DATA_CSV_READER_H_
#define EMFOLD_WORKER_DATA_CSV_READER_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace emfold {

constexpr bool IsLineEnd(char character) { return character == '\n' || character == '\r'; }
constexpr bool IsPadding(char character) { return character == ' ' || character == '\t'; }

inline bool IsBlank(const std::vector<absl::string_view>& record) {
  return record.size() == 1 && record.front().empty();
}

// Reads RFC 4180 records from text in memory. Beyond the RFC, a line may end in LF or CR, padding
// around a cell is dropped, and a quote inside an unquoted cell is an ordinary character.
class CsvReader {
 public:
  explicit CsvReader(std::string text) : text_(std::move(text)) {}

  // Steps over the line end that follows a record. False at the end of the text.
  bool NextLine();

  // Reads up to the next line end that is outside quotes. A blank line gives one empty cell. The
  // cells last as long as the reader.
  absl::Status ReadRecord(std::vector<absl::string_view>& cells);

  // Line ends passed so far, those inside quotes included.
  int64_t lines() const { return lines_; }
  size_t position() const { return at_; }

 private:
  absl::string_view ReadPlainCell();
  absl::StatusOr<absl::string_view> ReadQuotedCell();
  void SkipPadding();
  bool AtEnd() const { return at_ == text_.size(); }

  std::string text_;
  size_t at_ = 0;
  int64_t lines_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_CSV_READER_H_
