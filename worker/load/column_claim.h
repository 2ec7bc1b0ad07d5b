#ifndef EMFOLD_WORKER_LOAD_COLUMN_CLAIM_H_
#define EMFOLD_WORKER_LOAD_COLUMN_CLAIM_H_

#include <cstdint>

#include "worker/base/scratch_space.h"

namespace emfold {

// BytesToClaimForRows for the cells of some columns. Short arrays never go to the ScratchSpace, so
// a table of few rows is claimed in any case.
inline int64_t BytesToClaimForColumns(int64_t bytes, int64_t columns) {
  // The numbers and the codes of 4096 rows.
  constexpr int64_t kBytesOfShortColumn = int64_t{48} << 10U;
  return bytes < columns * kBytesOfShortColumn ? bytes : BytesToClaimForRows(bytes);
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_COLUMN_CLAIM_H_
