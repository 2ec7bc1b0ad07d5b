#include "worker/input/pieces/data_root.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/match.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/file_pattern.h"
#include "proto/cpp/support/last_error.h"
#include "proto/cpp/support/text.h"
#include "worker/base/checksum.h"
#include "worker/input/bytes/limits.h"

namespace emfold {
namespace {

namespace fs = std::filesystem;

int64_t ModifiedAt(const struct stat& metadata) {
  return (metadata.st_mtim.tv_sec * 1'000'000'000) + metadata.st_mtim.tv_nsec;
}

bool Escapes(const fs::path& relative) { return relative.empty() || *relative.begin() == ".."; }

// The message must not reveal what lies outside the root.
absl::Status Outside(const std::string& pattern) {
  return BadInput(Quoted(pattern),
                  " leads outside the service's --data-root; name a file under it, "
                  "or leave --remote out to upload one");
}

absl::Status Changed() {
  return absl::FailedPreconditionError(
      "it changed during the load, or is not the same on every rank; load it again once it is "
      "whole");
}

absl::StatusOr<SharedFile> Inspect(const fs::path& path, const std::string& name) {
  struct stat metadata = {};
  if (stat(path.c_str(), &metadata) != 0 || access(path.c_str(), R_OK) != 0)
    return BadInput("cannot read ", Printable(name),
                    " under the service's --data-root: ", LastError());
  if (S_ISDIR(metadata.st_mode)) return FolderAmongParts(name);
  if (!S_ISREG(metadata.st_mode))
    return BadInput(Printable(name), " is not an ordinary file; upload it without --remote");
  SharedFile file;
  file.set_path(path);
  file.set_size(metadata.st_size);
  file.set_modified_nanoseconds(ModifiedAt(metadata));
  return file;
}

}  // namespace

absl::StatusOr<std::vector<NamedFile>> FindUnderRoot(const fs::path& root,
                                                     const std::string& pattern) {
  if (pattern.empty() || absl::StrContains(pattern, '\0'))
    return BadInput(Quoted(pattern), " is not a path");
  std::error_code error;
  const fs::path real_root = fs::canonical(root, error);
  if (error)
    return absl::FailedPreconditionError("the service's --data-root cannot be read: " +
                                         error.message());
  fs::path relative = fs::path(pattern).lexically_normal();
  if (relative.is_absolute()) {
    const fs::path as_given =
        relative.lexically_relative(fs::absolute(root, error).lexically_normal());
    relative = Escapes(as_given) ? relative.lexically_relative(real_root) : as_given;
  }
  // The second test catches a link that leads outside before any wildcard, even if nothing matches.
  if (Escapes(relative) ||
      Escapes(fs::weakly_canonical(real_root / relative, error).lexically_relative(real_root)))
    return error ? BadInput("cannot read ", Quoted(pattern), ": ", error.message())
                 : Outside(pattern);

  std::vector<NamedFile> files;
  for (const std::string& match : ExpandPattern(relative, real_root)) {
    const fs::path real = fs::weakly_canonical(match, error);
    if (Escapes(real.lexically_relative(real_root))) return Outside(pattern);
    NamedFile& found = files.emplace_back();
    found.name = Printable(fs::path(match).lexically_relative(real_root).string());
    EMFOLD_ASSIGN_OR_RETURN(found.file, Inspect(real, found.name));
  }
  if (files.empty())
    return BadInput("no file under the service's --data-root matches ", Quoted(pattern));
  return files;
}

absl::StatusOr<SharedFile> ShareLentFile(int descriptor) {
  absl::StatusOr<SharedFile> file =
      Inspect(absl::StrCat("/proc/", getpid(), "/fd/", descriptor), "");
  if (file.ok()) return file;
  return absl::FailedPreconditionError("the service's user cannot read a lent file; upload it");
}

// Any other shared file has a path without links, which these are.
bool IsLent(const SharedFile& file) {
  const fs::path path = file.path();
  return file.path().starts_with("/proc/") && path.parent_path().filename() == "fd";
}

absl::StatusOr<std::unique_ptr<SharedFileReader>> SharedFileReader::Open(const SharedFile& file) {
  // Without O_NONBLOCK, a pipe put in the file's place would stall the rank.
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
  const int descriptor = open(file.path().c_str(), IsLent(file) ? kFlags : kFlags | O_NOFOLLOW);
  if (descriptor < 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("a rank cannot read it (", LastError(),
                     "); every rank needs the --data-root at the same path"));
  }
  std::unique_ptr<SharedFileReader> reader(new SharedFileReader(descriptor, file));
  struct stat metadata = {};
  std::error_code error;
  const bool is_same =
      fstat(descriptor, &metadata) == 0 && S_ISREG(metadata.st_mode) &&
      metadata.st_size == file.size() && ModifiedAt(metadata) == file.modified_nanoseconds() &&
      (IsLent(file) ||
       fs::read_symlink(absl::StrCat("/proc/self/fd/", descriptor), error) == file.path());
  if (!is_same) return Changed();
  return reader;
}

SharedFileReader::~SharedFileReader() { close(descriptor_); }

absl::StatusOr<uint64_t> SharedFileReader::Fingerprint(int64_t begin, absl::string_view bytes,
                                                       uint64_t salt) const {
  // Fingerprints are stored, so this cannot change.
  constexpr int64_t kBlockBytes = int64_t{16} << 10U;
  if (is_lent_) return 0;
  uint64_t sum = 0;
  std::string last;
  for (int64_t number = (begin + kBlockBytes - 1) / kBlockBytes;
       number * kBlockBytes < begin + std::ssize(bytes); ++number) {
    absl::string_view block = bytes.substr((number * kBlockBytes) - begin, kBlockBytes);
    if (std::ssize(block) < kBlockBytes) {
      EMFOLD_RETURN_IF_ERROR(Read(number * kBlockBytes, (number + 1) * kBlockBytes, last));
      block = last;
    }
    sum += Checksum(block, (salt << 32U) + number);
  }
  return sum;
}

absl::Status SharedFileReader::Read(int64_t begin, int64_t end, std::string& bytes) const {
  const auto wanted = static_cast<size_t>(std::min(end, size_) - begin);
  bytes.reserve(wanted + kSpareBytes);
  bytes.resize(wanted);
  for (size_t done = 0; done < wanted;) {
    const ssize_t count =
        pread(descriptor_, &bytes[done], wanted - done, begin + static_cast<int64_t>(done));
    if (count == 0) return Changed();
    if (count < 0 && errno != EINTR)
      return absl::DataLossError("a rank cannot read it: " + LastError());
    done += std::max<ssize_t>(count, 0);
  }
  return absl::OkStatus();
}

}  // namespace emfold
