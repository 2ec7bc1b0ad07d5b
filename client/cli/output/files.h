// The files that the command reads and writes. A path of "-" is standard input or output.
#ifndef EMFOLD_CLIENT_CLI_OUTPUT_FILES_H_
#define EMFOLD_CLIENT_CLI_OUTPUT_FILES_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace emfold {

inline bool IsStandardOutput(const std::string& path) {
  return path == "-" || path == "/dev/stdout";
}

inline bool AsksForJsonLines(const std::string& path) {
  return path.ends_with(".jsonl") || path.ends_with(".ndjson");
}

// A file or a pipe that is read in pieces, so that an upload can show progress and be interrupted.
class InputFile {
 public:
  // Checks that a file is readable. It does not open the file, which the writer of a pipe would
  // notice.
  static absl::Status Check(const std::string& path);
  // The files that these paths and patterns name, each of which passes Check.
  static absl::StatusOr<std::vector<std::string>> Find(const std::vector<std::string>& patterns);
  static absl::StatusOr<std::unique_ptr<InputFile>> Open(const std::string& path);

  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  // Waits up to 100 ms for input, and returns whether Read would now return at once.
  bool IsReady() const;

  // Returns the next megabyte at most, or an empty string at the end.
  absl::StatusOr<std::string> Read();

  // The size in bytes, or 0 for a pipe.
  int64_t size() const { return size_; }
  int64_t bytes_read() const { return bytes_read_; }

 private:
  explicit InputFile(int descriptor);

  int descriptor_;
  int64_t size_ = 0;
  int64_t bytes_read_ = 0;
};

// Writes a file atomically: the bytes go to a temporary file, which Commit renames. Until then any
// old file stays as it was. A pipe or a device is written directly.
class OutputFile {
 public:
  // Checks that the path is writable and is none of the `inputs`. Call it before the work, so that
  // none is lost to a mistyped path. An empty path passes.
  static absl::Status Check(const std::string& path, const std::vector<std::string>& inputs = {});
  static absl::StatusOr<std::unique_ptr<OutputFile>> Open(const std::string& path);
  static absl::Status WriteWhole(const std::string& path, absl::string_view text);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Takes whole lines. Control characters are escaped if the output is a terminal.
  absl::Status Write(absl::string_view bytes);
  absl::Status Commit();

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  absl::Status Failure() const;

  std::string path_;
  int descriptor_ = -1;
  size_t unsynced_bytes_ = 0;
  // The temporary file and the final one. Both are empty when writing to a pipe or a device.
  std::filesystem::path draft_;
  std::filesystem::path target_;
};

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_OUTPUT_FILES_H_
