#ifndef EMFOLD_WORKER_LOAD_SCRATCH_CHECK_H_
#define EMFOLD_WORKER_LOAD_SCRATCH_CHECK_H_

#include <cstdint>

#include "worker/comm/transport.h"

namespace emfold {

// Whether every rank's ScratchSpace has room for the bytes that it names. The ranks of one host
// share a disk. Every rank must call it together.
bool AllHaveScratchFor(Transport& transport, int64_t bytes);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_SCRATCH_CHECK_H_
