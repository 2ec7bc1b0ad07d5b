// Finds and reads files under the service's --data-root, for a load with --remote. Rank 0 resolves
// the caller's path, and then each rank opens the same files for itself.
#ifndef EMFOLD_WORKER_INPUT_PIECES_DATA_ROOT_H_
#define EMFOLD_WORKER_INPUT_PIECES_DATA_ROOT_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/input/table/input.pb.h"

namespace emfold {
struct NamedFile {
  // Relative to the root.
  std::string name;
  SharedFile file;
};

// Returns the files that a path, a folder or a pattern names. Refuses any outside the root, even
// through a symbolic link.
absl::StatusOr<std::vector<NamedFile>> FindUnderRoot(const std::filesystem::path& root,
                                                     const std::string& pattern);

// Lets the ranks on this machine read a file for as long as this process holds the descriptor.
absl::StatusOr<SharedFile> ShareLentFile(int descriptor);
bool IsLent(const SharedFile& file);

// Reads byte ranges of a file that FindUnderRoot found, or that is lent.
class SharedFileReader {
 public:
  // Refuses a file that has changed since rank 0 found it, or that a link has replaced.
  static absl::StatusOr<std::unique_ptr<SharedFileReader>> Open(const SharedFile& file);
  SharedFileReader(const SharedFileReader&) = delete;
  SharedFileReader& operator=(const SharedFileReader&) = delete;
  ~SharedFileReader();

  int descriptor() const { return descriptor_; }
  int64_t size() const { return size_; }

  // Replaces `bytes` with the range [begin, end), cut short at the end of the file.
  absl::Status Read(int64_t begin, int64_t end, std::string& bytes) const;

  // A file's fingerprint is the sum of the checksums of its fixed-size blocks, so it does not
  // depend on how the file is divided among readers. Returns the sum for the blocks that start in
  // `bytes`, which were read at `begin`. `salt` tells the files of one load apart. A lent
  // file is never loaded again, so it has 0.
  absl::StatusOr<uint64_t> Fingerprint(int64_t begin, absl::string_view bytes, uint64_t salt) const;

 private:
  SharedFileReader(int descriptor, const SharedFile& file)
      : descriptor_(descriptor), size_(file.size()), is_lent_(IsLent(file)) {}

  int descriptor_;
  int64_t size_;
  bool is_lent_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_PIECES_DATA_ROOT_H_
