// How large the parts of a file may be. Each limit is checked before much more has been read.
#ifndef EMFOLD_WORKER_INPUT_LIMITS_H_
#define EMFOLD_WORKER_INPUT_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace emfold {

// One row, with any line ends inside its quotes.
inline constexpr size_t kMaxRecordBytes = size_t{64} << 20U;

// Text with no place to cut it becomes a piece all the same, so that its row can be named.
inline constexpr size_t kMaxPieceBytes = kMaxRecordBytes + (size_t{1} << 20U);

// A piece with this much spare capacity is padded for its parser without a copy.
inline constexpr size_t kSpareBytes = 64;

inline constexpr size_t kMaxColumns = 100'000;

// A compressed file may grow to kFreeBytes, and beyond that to kMaxExpansion times what has been
// read of it. Tables seldom shrink to less than a twentieth.
inline constexpr int64_t kFreeBytes = int64_t{32} << 20U;
inline constexpr int64_t kMaxExpansion = 200;

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_LIMITS_H_
