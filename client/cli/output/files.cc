#include "client/cli/output/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "client/cli/output/terminal.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/file_pattern.h"
#include "proto/cpp/support/last_error.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

namespace fs = std::filesystem;

constexpr absl::string_view kStandardStream = "-";

// Such a path must be written in place. Renaming a file over it would cut off whatever reads it.
bool IsPipeOrDevice(const std::string& path) {
  std::error_code error;
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || fs::is_other(path, error);
}

fs::path FollowLinks(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : resolved;
}

}  // namespace

absl::Status InputFile::Check(const std::string& path) {
  if (path == kStandardStream) return absl::OkStatus();
  if (access(path.c_str(), R_OK) != 0)
    return BadInput("cannot read ", Printable(path), ": ", LastError());
  std::error_code error;
  if (fs::is_directory(path, error)) return BadInput(Printable(path), " is a folder; name a file");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> InputFile::Find(const std::vector<std::string>& patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns) {
    const std::vector<std::string> matches = ExpandPattern(pattern);
    if (matches.empty()) return BadInput("no file matches ", Quoted(pattern));
    for (const std::string& path : matches) {
      if (std::error_code error; fs::is_directory(path, error)) return FolderAmongParts(path);
      EMFOLD_RETURN_IF_ERROR(Check(paths.emplace_back(path)));
    }
  }
  return paths;
}

absl::StatusOr<std::unique_ptr<InputFile>> InputFile::Open(const std::string& path) {
  EMFOLD_RETURN_IF_ERROR(Check(path));
  const int descriptor =
      path == kStandardStream ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return BadInput("cannot read ", Printable(path), ": ", LastError());
  return std::unique_ptr<InputFile>(new InputFile(descriptor));
}

InputFile::InputFile(int descriptor) : descriptor_(descriptor) {
  struct stat facts = {};
  if (fstat(descriptor_, &facts) == 0 && S_ISREG(facts.st_mode)) size_ = facts.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

bool InputFile::IsReady() const {
  pollfd source = {.fd = descriptor_, .events = POLLIN};
  return poll(&source, 1, /*timeout=*/100) != 0;
}

absl::StatusOr<std::string> InputFile::Read() {
  std::string bytes(size_t{1} << 20U, '\0');
  const ssize_t count = read(descriptor_, bytes.data(), bytes.size());
  if (count < 0) return absl::DataLossError("cannot read the file: " + LastError());
  bytes.resize(count);
  bytes_read_ += count;
  return bytes;
}

absl::Status OutputFile::Check(const std::string& path, const std::vector<std::string>& inputs) {
  if (path.empty()) return absl::OkStatus();
  std::error_code error;
  // The shell may have put a file behind either stream.
  const std::string written = path == kStandardStream ? "/dev/stdout" : path;
  for (const std::string& input : inputs) {
    const bool is_stream = input == kStandardStream;
    if (fs::is_regular_file(written, error) &&
        fs::equivalent(written, is_stream ? "/dev/stdin" : input, error)) {
      return BadInput("--output would overwrite the input ",
                      is_stream ? "on standard input" : Printable(input), "; choose another file");
    }
  }
  if (path == kStandardStream || IsPipeOrDevice(path)) return absl::OkStatus();
  const fs::path target = FollowLinks(path);
  if (fs::is_directory(target, error) || !target.has_filename()) {
    return BadInput("--output ", Printable(path), " is a folder; name a file");
  }
  if (access((target.parent_path() / ".").c_str(), W_OK) != 0 ||
      (access(target.c_str(), W_OK) != 0 && errno != ENOENT)) {
    return BadInput("cannot write ", Printable(path), ": ", LastError());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Open(const std::string& path) {
  std::unique_ptr<OutputFile> file(new OutputFile(path));
  if (IsStandardOutput(path)) {
    file->descriptor_ = dup(STDOUT_FILENO);
  } else if (IsPipeOrDevice(path)) {
    file->descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    file->target_ = FollowLinks(path);
    file->draft_ = file->target_.parent_path() / absl::StrCat(".emfold-", getpid(), ".part");
    unlink(file->draft_.c_str());
    file->descriptor_ = open(file->draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (struct stat old = {}; stat(file->target_.c_str(), &old) == 0)
      fchmod(file->descriptor_, old.st_mode);
  }
  if (file->descriptor_ < 0) return file->Failure();
  return file;
}

absl::Status OutputFile::WriteWhole(const std::string& path, absl::string_view text) {
  EMFOLD_ASSIGN_OR_RETURN(const auto file, Open(path));
  EMFOLD_RETURN_IF_ERROR(file->Write(text));
  return file->Commit();
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

absl::Status OutputFile::Write(absl::string_view bytes) {
  constexpr size_t kBytesToWriteBack = 2'000'000;
  unsynced_bytes_ += bytes.size();
  std::string escaped;
  if (isatty(descriptor_) != 0) bytes = escaped = PrintableLines(bytes);
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0) return Failure();
    bytes.remove_prefix(count);
  }
  // Starting the write-back now shortens the sync in Commit.
  if (!draft_.empty() && unsynced_bytes_ >= kBytesToWriteBack) {
    sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
    unsynced_bytes_ = 0;
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Commit() {
  if (draft_.empty()) return absl::OkStatus();
  if (fsync(descriptor_) != 0 || std::rename(draft_.c_str(), target_.c_str()) != 0)
    return Failure();
  draft_.clear();
  return absl::OkStatus();
}

absl::Status OutputFile::Failure() const {
  // A reader such as `head` that has had enough needs no message.
  if (errno == EPIPE) return absl::AbortedError("");
  return absl::DataLossError(absl::StrCat("cannot write ", Printable(path_), ": ", LastError()));
}

}  // namespace emfold
