#include "worker/base/row_vector.h"

#include "worker/base/scratch_space.h"

namespace emfold {

void* AllocateRows(size_t bytes) {
  ScratchSpace* const scratch = ScratchSpace::Current();
  void* const on_disk = scratch == nullptr ? nullptr : scratch->Allocate(bytes);
  return on_disk != nullptr ? on_disk : operator new(bytes);
}

void FreeRows(void* start, size_t bytes) {
  ScratchSpace* const scratch = ScratchSpace::Current();
  if (scratch == nullptr || !scratch->Free(start, bytes)) operator delete(start);
}

}  // namespace emfold
