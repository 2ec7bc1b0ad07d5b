// The file format of rows, models and checkpoints: a sequence of checksummed byte strings.
//
//   file   = "emfold\r\n", version, record..., empty record
//   record = size, checksum, bytes
//
// Each number has 64 bits. The empty record marks the end, so that a truncated file is detected.
#ifndef EMFOLD_SERVER_STORE_FILES_RECORD_FILE_H_
#define EMFOLD_SERVER_STORE_FILES_RECORD_FILE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "server/store/files/draft_file.h"

namespace emfold {

class RecordWriter {
 public:
  static absl::StatusOr<RecordWriter> Create(const StateDirectory& directory, std::string name,
                                             DraftFile::Size size);

  const std::string& name() const { return file_.name(); }
  // Skips an empty record, which would mark the end.
  absl::Status Add(absl::string_view record);
  absl::Status Publish();
  // In place of Publish, for a file that is only to be read back, and that goes with this object.
  absl::Status End() { return Write(""); }

 private:
  explicit RecordWriter(DraftFile file) : file_(std::move(file)) {}

  absl::Status Append(absl::string_view bytes);
  absl::Status Write(absl::string_view record);

  DraftFile file_;
  int64_t end_ = 0;
};

class RecordReader {
 public:
  static absl::StatusOr<RecordReader> Open(const StateDirectory& directory,
                                           const std::string& name);

  // After RecordWriter::End.
  static absl::StatusOr<RecordReader> OpenDraft(const StateDirectory& directory,
                                                const std::string& name) {
    return Open(directory, name + ".draft");
  }

  const File& file() const { return file_; }
  // Returns the next record, or an empty one at the end.
  absl::StatusOr<std::string> Next();

 private:
  explicit RecordReader(File file) : file_(std::move(file)) {}

  File file_;
  int64_t next_ = 0;
};

// Shorthands for a file of one record.
absl::Status WriteRecord(const StateDirectory& directory, std::string name, DraftFile::Size size,
                         absl::string_view record);
absl::StatusOr<std::string> ReadRecord(const StateDirectory& directory, const std::string& name);

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_FILES_RECORD_FILE_H_
