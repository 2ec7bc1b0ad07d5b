// RowVector, a std::vector for any array that grows with a dataset's rows. It goes to the
// ScratchSpace if memory is short.
#ifndef EMFOLD_WORKER_BASE_ROW_VECTOR_H_
#define EMFOLD_WORKER_BASE_ROW_VECTOR_H_

#include <cstddef>
#include <string>
#include <vector>

namespace emfold {

void* AllocateRows(size_t bytes);
void FreeRows(void* start, size_t bytes);

template <typename T>
struct RowAllocator {
  using value_type = T;

  T* allocate(size_t count) { return static_cast<T*>(AllocateRows(count * sizeof(T))); }
  void deallocate(T* start, size_t count) { FreeRows(start, count * sizeof(T)); }
  bool operator==(const RowAllocator&) const = default;
};

template <typename T>
using RowVector = std::vector<T, RowAllocator<T>>;
using RowString = std::basic_string<char, std::char_traits<char>, RowAllocator<char>>;

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_ROW_VECTOR_H_
