#ifndef EMFOLD_WORKER_BASE_OUT_OF_MEMORY_H_
#define EMFOLD_WORKER_BASE_OUT_OF_MEMORY_H_

#include <new>

#include "absl/status/status.h"
#include "worker/base/scratch_space.h"

namespace emfold {

inline absl::Status ScratchFullError() {
  return absl::ResourceExhaustedError(
      "the disk of --scratch-dir has no room for the rows; delete a dataset, or free some space");
}

// Runs `work`, which returns a Status or a StatusOr, and turns std::bad_alloc into an error. A
// failed allocation then fails one job or call, and not the whole service.
template <typename Work>
auto CatchOutOfMemory(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const ScratchFull&) {
    return ScratchFullError();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(
        "out of memory; delete a dataset, use a smaller model, or add ranks on more machines");
  }
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_OUT_OF_MEMORY_H_
