#ifndef EMFOLD_TESTS_SUPPORT_FAULTY_DISK_H_
#define EMFOLD_TESTS_SUPPORT_FAULTY_DISK_H_

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>

namespace emfold {

// Stands between this process and one folder, by taking the place of libc's calls, so that SQLite's
// writes pass it too. It knows what a power cut would leave: a file's bytes as of its last sync,
// and a folder's names as of its own.
class FaultyDisk {
 public:
  // Called before each write, sync and rename. It returns an errno to fail with, or 0.
  using Hook = std::function<int()>;

  // `spare` is an empty folder on the same disk.
  FaultyDisk(std::filesystem::path root, std::filesystem::path spare, Hook hook);
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;
  ~FaultyDisk();

  // Fills a new folder with what would be left if the power went now.
  void CopySynced(const std::filesystem::path& target) const { CopySynced(root_, target); }

  // For the calls that it replaces. False, with errno set, if this one is to fail.
  static bool Allows(const std::filesystem::path& path, bool is_sync);

 private:
  void CopySynced(const std::filesystem::path& folder, const std::filesystem::path& target) const;
  void NoteSync(const std::filesystem::path& path);
  ino_t Pin(const std::filesystem::path& path) const;

  std::filesystem::path root_;
  std::filesystem::path spare_;
  Hook hook_;
  std::map<ino_t, std::string> bytes_of_;
  // A folder has the number 0.
  std::map<std::filesystem::path, std::map<std::string, ino_t>> names_in_;
};

}  // namespace emfold

#endif  // EMFOLD_TESTS_SUPPORT_FAULTY_DISK_H_
