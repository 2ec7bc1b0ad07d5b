// What single cells tell of how their column is written.
#ifndef EMFOLD_WORKER_INPUT_CLUES_H_
#define EMFOLD_WORKER_INPUT_CLUES_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "worker/data/schema_info.pb.h"

namespace emfold {
// One bit for each Clue.
using Clues = uint32_t;

constexpr Clues Bit(Clue clue) { return Clues{1} << static_cast<unsigned>(clue); }

// Both are for cells that are not missing: the first if ParseNumber reads it, the second if not.
Clues CluesOfNumber(absl::string_view cell);
Clues CluesOfText(absl::string_view cell, bool orders_rows);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_CLUES_H_
