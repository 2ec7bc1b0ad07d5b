// The shape of the data that kernels work on.
#ifndef EMFOLD_WORKER_KERNELS_TILE_H_
#define EMFOLD_WORKER_KERNELS_TILE_H_

#include <concepts>
#include <cstdint>

namespace emfold {

// Rows in a block: few enough that its scores and responsibilities stay in the L1 cache.
inline constexpr int kBlockRows = 128;

// Kernels take rows in multiples of this, two of the widest vectors, and so have no tail loops.
// Callers pad with rows of weight zero.
inline constexpr int kRowGroup = 16;

// The distance between a block's lines. The extra cache line spreads them over the cache's sets.
inline constexpr int64_t kLineStride = kBlockRows + 8;

constexpr int64_t PadRows(int64_t rows) { return (rows + kRowGroup - 1) / kRowGroup * kRowGroup; }

// exp(x) counts as 0 below this, which keeps later products clear of slow subnormal numbers.
inline constexpr double kSmallestExponent = -600;

template <typename T>
inline constexpr int64_t kInCacheLine = 64 / sizeof(T);

// Starts bringing values into the cache. They need not exist.
template <typename T>
void Prefetch(const T* values, int64_t count) {
  for (int64_t i = 0; i < count; i += kInCacheLine<T>) __builtin_prefetch(values + i);
  __builtin_prefetch(values + count - 1);
}

// A view of `lines` arrays that lie `stride` apart. Usually line k belongs to component k, and
// holds a value for each row of a block, or that component's coefficients or statistics.
template <typename T>
struct BasicTile {
  T* data = nullptr;
  int lines = 0;
  int64_t stride = kLineStride;

  T* operator[](int64_t line) const { return data + (line * stride); }

  // `count` lines from `first`, taking every `step`th.
  BasicTile Lines(int first, int count, int step = 1) const {
    return {.data = (*this)[first], .lines = count, .stride = stride * step};
  }

  // The same lines, each without its first `skipped` values.
  BasicTile Skip(int64_t skipped) const {
    return {.data = data + skipped, .lines = lines, .stride = stride};
  }

  // NOLINTNEXTLINE(google-explicit-constructor): adds const, as a pointer does.
  operator BasicTile<const double>() const
    requires std::same_as<T, double>
  {
    return {.data = data, .lines = lines, .stride = stride};
  }
};

using Tile = BasicTile<double>;
using ConstTile = BasicTile<const double>;

}  // namespace emfold

#endif  // EMFOLD_WORKER_KERNELS_TILE_H_
