#include "worker/base/memory.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "worker/base/cgroups.h"

namespace emfold {

int64_t UsableMemory(const std::filesystem::path& process) {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::filesystem::path& group : CgroupFolders("memory", process)) {
    // If there is no limit, cgroup v2 writes "max" and v1 writes a huge number.
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (int64_t limit = 0; std::ifstream(group / file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

int64_t ProcessMemory() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

int64_t MappedFileMemory() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

void ReturnFreedMemory() { malloc_trim(0); }

}  // namespace emfold
