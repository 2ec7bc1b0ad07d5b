#include "worker/data/cell_vector.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <new>

#include "worker/base/scratch_space.h"

namespace emfold {
namespace {

constexpr size_t kHugePage = size_t{2} << 20U;
constexpr size_t kCacheLine = 64;

size_t RoundUp(size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }
size_t OffsetOf(const void* start) { return reinterpret_cast<uintptr_t>(start) % kHugePage; }

// Staggers the starts of large blocks. Columns are read side by side, and at equal offsets they
// would compete for the same cache sets.
size_t NextOffset() {
  static std::atomic<size_t> blocks = 0;
  return blocks++ % 32 * 33 * kCacheLine;
}

// glibc's aligned allocation leaves small gaps that keep freed blocks from merging. This aligns an
// ordinary block instead, and stores the offset in the byte before the result.
void* AllocateSmall(size_t bytes) {
  auto* const block = static_cast<uint8_t*>(operator new(bytes + kCacheLine));
  const size_t gap = kCacheLine - (OffsetOf(block) % kCacheLine);
  block[gap - 1] = static_cast<uint8_t>(gap);
  return block + gap;
}

// Returns the block's whole pages to the system. The columns of a wide table grow together, and the
// holes that they leave would otherwise double the table's memory.
void FreeSmall(uint8_t* start, size_t bytes) {
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (bytes >= 2 * page) {
    const size_t before = page - (OffsetOf(start) % page);
    madvise(start + before, (bytes - before) / page * page, MADV_DONTNEED);
  }
  operator delete(start - start[-1]);
}

}  // namespace

void* AllocateCells(size_t bytes) {
  if (ScratchSpace* const scratch = ScratchSpace::Current()) {
    if (void* const on_disk = scratch->Allocate(bytes)) return on_disk;
  }
  if (bytes < kHugePage) return AllocateSmall(bytes);
  const size_t offset = NextOffset();
  const size_t length = RoundUp(offset + bytes);
  // Maps one extra huge page, so that an aligned block can be cut from the mapping.
  void* const mapped =
      mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const size_t before = (kHugePage - OffsetOf(mapped)) % kHugePage;
  char* const block = static_cast<char*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(block + length, kHugePage - before);
  // Some systems use huge pages by default, which would round up the size of every column.
  madvise(block, length, MADV_NOHUGEPAGE);
  // A vector that doubles fills half of its new block at once.
  PreferHugePages(block + offset, bytes / 2);
  return block + offset;
}

void FreeCells(void* start, size_t bytes) {
  if (ScratchSpace* const scratch = ScratchSpace::Current();
      scratch != nullptr && scratch->Free(start, bytes))
    return;
  if (bytes < kHugePage) {
    FreeSmall(static_cast<uint8_t*>(start), bytes);
  } else {
    munmap(static_cast<char*>(start) - OffsetOf(start), RoundUp(OffsetOf(start) + bytes));
  }
}

void PreferHugePages(void* start, size_t bytes) {
  const ScratchSpace* const scratch = ScratchSpace::Current();
  if (bytes < kHugePage || (scratch != nullptr && scratch->Holds(start))) return;
  // A huge page is resident as a whole, so the last one must not waste much.
  const size_t end = OffsetOf(start) + bytes;
  const size_t length = RoundUp(end) - (RoundUp(end) - end > bytes / 16 ? kHugePage : 0);
  madvise(static_cast<char*>(start) - OffsetOf(start), length, MADV_HUGEPAGE);
}

}  // namespace emfold
