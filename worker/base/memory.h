// Asks the system how much memory this process may use, and how much it is using.
#ifndef EMFOLD_WORKER_BASE_MEMORY_H_
#define EMFOLD_WORKER_BASE_MEMORY_H_

#include <cstdint>
#include <filesystem>

namespace emfold {

// Returns the machine's memory in bytes, capped by the tightest limit of this process's cgroups.
int64_t UsableMemory(const std::filesystem::path& process = "/proc/self");

// Returns this process's resident set size in bytes.
int64_t ProcessMemory();
// The part of that which is pages of files, or shared with other processes.
int64_t MappedFileMemory();

// Gives the heap's free pages back to the system. Call it after freeing a lot: glibc would keep the
// pages, and they would count against the memory limit although nothing has claimed them.
void ReturnFreedMemory();
// It takes too long to be worth it for less.
inline constexpr int64_t kMinBytesToReturn = 16'000'000;

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_MEMORY_H_
