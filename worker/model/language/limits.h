// How large a model may be. Each limit is checked before anything of that size is allocated.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_LIMITS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace emfold {

// Protobuf refuses messages nested past 100, with no explanation.
inline constexpr int kMaxDepth = 32;

// As text. Its tokens take some fifty times as much.
inline constexpr size_t kMaxSpecTextBytes = size_t{2} << 20U;

// With every component and field written out.
inline constexpr int kMaxNodes = 500'000;

// 268 MB. Every round sends the parameters, and every thread sums statistics of about that size.
inline constexpr int64_t kMaxParameters = int64_t{1} << 25U;

// Over all components. A label takes about eight times the memory of a number.
inline constexpr int64_t kMaxCategoriesInAll = kMaxParameters / 8;

// In memory, with every name and label.
inline constexpr size_t kMaxSpecBytes = 1'000'000'000;

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_LIMITS_H_
