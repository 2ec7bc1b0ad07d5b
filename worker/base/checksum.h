#ifndef EMFOLD_WORKER_BASE_CHECKSUM_H_
#define EMFOLD_WORKER_BASE_CHECKSUM_H_

#include <cstdint>

#include "absl/strings/string_view.h"

namespace emfold {

// XXH3. It finds accidents, not forgeries. Stored files depend on its values.
uint64_t Checksum(absl::string_view bytes, uint64_t seed = 0);

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_CHECKSUM_H_
