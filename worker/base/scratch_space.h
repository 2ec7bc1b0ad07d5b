// Lets a rank hold more rows than fit in its memory (--scratch-dir).
//
// Every array that grows with the rows is allocated through AllocateRows or AllocateCells. Once
// those have filled their share of the memory limit, further ones become parts of one mapped file.
// The code that fills, moves or reads an array therefore need not know where it is, and no result
// depends on that. The limit is divided like this:
//
//   a quarter   the arrays that stay in memory
//   a quarter   the pages of the file that are mapped at any moment
//   a half      everything else, which MemoryBudget accounts for
//
// The kernel may cache more of the file, but takes such pages back whenever it needs them.
#ifndef EMFOLD_WORKER_BASE_SCRATCH_SPACE_H_
#define EMFOLD_WORKER_BASE_SCRATCH_SPACE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <new>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

namespace emfold {

// Thrown by an allocation that finds the scratch folder's disk full.
class ScratchFull : public std::bad_alloc {};

class ScratchSpace {
 public:
  // The process has one at most. It must outlive every array that is allocated while it exists.
  static absl::StatusOr<std::unique_ptr<ScratchSpace>> Open(const std::filesystem::path& folder,
                                                            int64_t memory_limit, int threads);
  ScratchSpace(const ScratchSpace&) = delete;
  ScratchSpace& operator=(const ScratchSpace&) = delete;
  ~ScratchSpace();

  // Null if the process has none.
  static ScratchSpace* Current() { return current; }
  // The part of the memory limit that is not for rows.
  int64_t bytes_left() const { return memory_limit_ - (2 * share_); }
  // How much of the file one thread may map for the rows that it is reading.
  int64_t window_bytes() const { return share_ / 4 / threads_; }

  // Returns null if the block is to be in memory, and then counts it as such.
  void* Allocate(size_t bytes);
  // Returns false if the block was in memory.
  bool Free(void* start, size_t bytes);
  bool Holds(const void* start) const;
  // Whether the memory's share and the disk can take this much more between them.
  bool HasRoomFor(int64_t bytes) const;

  // These change only how fast the bytes can be read. The first starts reading them from the disk.
  enum class Need : uint8_t { kSoon, kNow, kOver };
  static void Advise(const void* start, size_t bytes, Need need);
  // Call it before work that touches the file. Until that work ends, a thread then unmaps the
  // file's pages whenever they near their share.
  void Watch();

 private:
  ScratchSpace(int file, char* base, size_t length, int64_t memory_limit, int threads);

  size_t TakeOffset(size_t length);
  void ReturnOffset(size_t offset, size_t length);
  void KeepWithinShare();

  static inline ScratchSpace* current = nullptr;
  const int file_;
  char* const base_;
  const size_t length_;
  const int64_t memory_limit_;
  const int64_t share_;
  const int threads_;
  std::atomic<int64_t> in_memory_ = 0;
  absl::Mutex mutex_;
  // The unused parts of the file before `end_`: their lengths, by their offsets.
  std::map<size_t, size_t> gaps_ ABSL_GUARDED_BY(mutex_);
  size_t end_ ABSL_GUARDED_BY(mutex_) = 0;
  bool has_work_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_closing_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread watcher_;
};

// What to claim from the MemoryBudget for such arrays. Every rank has a scratch space if one has.
inline int64_t BytesToClaimForRows(int64_t bytes) {
  return ScratchSpace::Current() == nullptr ? bytes : 0;
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_SCRATCH_SPACE_H_
