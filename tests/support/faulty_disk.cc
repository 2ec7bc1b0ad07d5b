#include "tests/support/faulty_disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <utility>

namespace emfold {
namespace {

namespace fs = std::filesystem;

FaultyDisk* current = nullptr;

bool AllowsDescriptor(int descriptor, bool is_sync) {
  if (current == nullptr) return true;
  std::error_code error;
  return FaultyDisk::Allows(fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error),
                            is_sync);
}

}  // namespace

FaultyDisk::FaultyDisk(fs::path root, fs::path spare, Hook hook)
    : root_(std::move(root)), spare_(std::move(spare)), hook_(std::move(hook)) {
  current = this;
}

FaultyDisk::~FaultyDisk() { current = nullptr; }

bool FaultyDisk::Allows(const fs::path& path, bool is_sync) {
  if (current == nullptr || !(path.string() + "/").starts_with(current->root_.string() + "/"))
    return true;
  if (const int error = current->hook_(); error != 0) {
    errno = error;
    return false;
  }
  if (is_sync) current->NoteSync(path);
  return true;
}

// A link keeps the file's number from passing to another.
ino_t FaultyDisk::Pin(const fs::path& path) const {
  struct stat facts = {};
  stat(path.c_str(), &facts);
  std::error_code already;
  fs::create_hard_link(path, spare_ / std::to_string(facts.st_ino), already);
  return facts.st_ino;
}

void FaultyDisk::NoteSync(const fs::path& path) {
  if (!fs::is_directory(path)) {
    std::ifstream file(path);
    bytes_of_[Pin(path)].assign(std::istreambuf_iterator<char>(file), {});
    return;
  }
  names_in_[path].clear();
  for (const fs::directory_entry& entry : fs::directory_iterator(path))
    names_in_[path][entry.path().filename()] = entry.is_directory() ? 0 : Pin(entry.path());
}

void FaultyDisk::CopySynced(const fs::path& folder, const fs::path& target) const {
  fs::create_directory(target);
  if (!names_in_.contains(folder)) return;
  for (const auto& [name, number] : names_in_.at(folder)) {
    if (number == 0) {
      CopySynced(folder / name, target / name);
    } else {
      std::ofstream(target / name) << (bytes_of_.contains(number) ? bytes_of_.at(number) : "");
    }
  }
}

}  // namespace emfold

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" {

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  if (emfold::AllowsDescriptor(descriptor, /*is_sync=*/false))
    return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
  // A write that fails may have done part of its work.
  const int error = errno;
  syscall(SYS_pwrite64, descriptor, bytes, size / 2, offset);
  errno = error;
  return -1;
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t size, off64_t offset) {
  return pwrite(descriptor, bytes, size, offset);
}

int fsync(int descriptor) {
  return emfold::AllowsDescriptor(descriptor, /*is_sync=*/true) ? 0 : -1;
}

int fdatasync(int descriptor) { return fsync(descriptor); }

int rename(const char* from, const char* to) noexcept {
  return emfold::FaultyDisk::Allows(from, /*is_sync=*/false)
             ? renameat(AT_FDCWD, from, AT_FDCWD, to)
             : -1;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
