// How large a model may be. Each limit is checked before anything of that size is allocated.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_LIMITS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace emfold {

// Protobuf refuses messages nested past 100, with no explanation.
inline constexpr int kMaxDepth = 32;

// The length of a model's text. Its tokens take about fifty times as much memory.
inline constexpr size_t kMaxSpecTextBytes = size_t{2} << 20U;

// The nodes of an expanded spec, which has every component and field written out.
inline constexpr int kMaxNodes = 500'000;

// The models that one fit compares.
inline constexpr int kMaxChoices = 2000;

// The coefficients of one linear predictor. A Newton step takes memory of the square of their
// number, and time of its cube.
inline constexpr int kMaxTerms = 4000;

// These lie just under what can be stored or sent: protobuf's messages end at 2 GiB, and a model's
// has statistics beside its parameters. Under them, the memory limit decides.
inline constexpr int64_t kMaxParameters = 120'000'000;
inline constexpr int64_t kMaxStoredBytes = 2'000'000'000;

// The memory of the names and labels that are copied into each component.
inline constexpr size_t kMaxRepeatedBytes = 1'000'000'000;

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_LIMITS_H_
