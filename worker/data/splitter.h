#ifndef EMFOLD_WORKER_DATA_SPLITTER_H_
#define EMFOLD_WORKER_DATA_SPLITTER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/dataset.pb.h"

namespace emfold {

// Cuts a file, as it arrives, into pieces of whole records that any rank can parse alone.
// In a piece each record comes after a line end, not before one, so that blank lines at the end of
// the file belong to no piece. Only the first record of JSON Lines has none.
class Splitter {
 public:
  static constexpr size_t kMaxRecordBytes = size_t{64} << 20U;

  using Format = v1::ReadOptions::Format;

  explicit Splitter(Format format, size_t piece_bytes = size_t{1} << 20U)
      : format_(format), piece_bytes_(piece_bytes), next_cut_at_(piece_bytes) {}

  // Each returns the next piece, or nothing while there is too little text.
  absl::StatusOr<std::string> Add(absl::string_view bytes);
  absl::StatusOr<std::string> Finish();

  // These are known once there has been a piece. JSON Lines have no header.
  Format format() const { return format_; }
  const std::vector<std::string>& column_names() const { return column_names_; }
  int64_t header_lines() const { return header_lines_; }

 private:
  absl::StatusOr<std::string> Cut(size_t length);
  absl::Status TakeHeader(std::string& piece);

  absl::Status DetectFormat();
  bool is_json() const { return format_ == v1::ReadOptions::FORMAT_JSON_LINES; }

  Format format_;
  size_t piece_bytes_;
  size_t next_cut_at_;
  std::string pending_;
  bool started_ = false;
  std::vector<std::string> column_names_;
  int64_t header_lines_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_SPLITTER_H_
