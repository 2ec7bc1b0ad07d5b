#include "worker/base/memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace emfold {
namespace {

// A container sees its own group at the root, so the folders on the way may not exist. No limit
// reads as "max" in cgroup v2, and as a huge number in v1.
int64_t TightestLimit(const std::filesystem::path& root, std::filesystem::path group,
                      const char* file, int64_t bytes) {
  for (group = group.relative_path();; group = group.parent_path()) {
    if (int64_t limit = 0; std::ifstream(root / group / file) >> limit)
      bytes = std::min(bytes, limit);
    if (group.empty()) return bytes;
  }
}

}  // namespace

int64_t UsableMemory(const std::filesystem::path& cgroup_root,
                     const std::filesystem::path& membership) {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::ifstream lines(membership);
  for (std::string line; std::getline(lines, line);) {
    // NUMBER:CONTROLLERS:PATH, with no controllers in v2.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    if (fields[1].empty()) bytes = TightestLimit(cgroup_root, fields[2], "memory.max", bytes);
    if (fields[1] == "memory")
      bytes = TightestLimit(cgroup_root / "memory", fields[2], "memory.limit_in_bytes", bytes);
  }
  return bytes;
}

int64_t ProcessMemory() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace emfold
