// CellVector, the array that holds a column's cells. It is a std::vector whose allocator uses huge
// pages, because a load spends much of its time on page faults, and filling huge pages is several
// times as fast as filling small ones.
#ifndef EMFOLD_WORKER_DATA_CELL_VECTOR_H_
#define EMFOLD_WORKER_DATA_CELL_VECTOR_H_

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace emfold {

// Allocates on a cache line. A large block is mapped separately, so freeing returns it to the
// system. Like a RowVector, it goes to the ScratchSpace if memory is short.
void* AllocateCells(size_t bytes);
void FreeCells(void* start, size_t bytes);
// Asks for huge pages for the first `bytes` of such a block. The caller must be about to fill them.
void PreferHugePages(void* start, size_t bytes);

template <typename T>
struct CellAllocator {
  using value_type = T;

  T* allocate(size_t count) { return static_cast<T*>(AllocateCells(count * sizeof(T))); }
  void deallocate(T* start, size_t count) { FreeCells(start, count * sizeof(T)); }
  void construct(T* /*cell*/) {}
  bool operator==(const CellAllocator&) const = default;
};

// Unless it is given a value, resize() leaves the new cells uninitialised.
template <typename T>
using CellVector = std::vector<T, CellAllocator<T>>;

// Reserves room for `count` cells, on huge pages. The caller must go on to fill nearly all of it.
template <typename T>
void Reserve(CellVector<T>& cells, size_t count) {
  if (count <= cells.capacity()) return;
  cells.reserve(std::max(count, 2 * cells.size()));
  PreferHugePages(cells.data(), count * sizeof(T));
}

// Appends cells in bulk. With a custom allocator, insert() would copy them one by one.
template <typename T>
void Extend(CellVector<T>& cells, std::span<const T> more) {
  cells.resize(cells.size() + more.size());
  std::copy(more.begin(), more.end(), cells.end() - more.size());
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_CELL_VECTOR_H_
