#include "worker/kernels/tables.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/tables.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

template <int kSide>
using Short = hn::CappedTag<double, kSide>;

constexpr int kLongestSide = std::min(kLanes, 4);

template <int kSide>
HWY_INLINE void TransposeSquare(hn::Vec<Short<kSide>> (&lines)[kSide]) {
#if HWY_TARGET != HWY_SCALAR
  const Short<kSide> tag;
  EMFOLD_UNROLL for (int a = 0; a + 1 < kSide; a += 2) {
    const auto evens = hn::InterleaveLower(tag, lines[a], lines[a + 1]);
    lines[a + 1] = hn::InterleaveUpper(tag, lines[a], lines[a + 1]);
    lines[a] = evens;
  }
  EMFOLD_UNROLL for (int a = 0; a + 2 < kSide; ++a) {
    const auto lower = hn::ConcatLowerLower(tag, lines[a + 2], lines[a]);
    lines[a + 2] = hn::ConcatUpperUpper(tag, lines[a + 2], lines[a]);
    lines[a] = lower;
  }
#endif
}

// A view whose line i is table[keys[i]].
template <typename T>
struct PickedLines {
  BasicTile<T> table;
  const int32_t* keys;

  T* operator[](int line) const { return table[keys[line]]; }
};

enum class Into : uint8_t { kPlace, kSum };

// to[j + b][i + a] = from[i + a][j + b], or +=, for a and b under kSide.
template <Into kInto, int kSide, typename From, typename To>
HWY_INLINE void MoveSquare(From from, int i, To to, int j) {
  const Short<kSide> tag;
  hn::Vec<Short<kSide>> lines[kSide];
  EMFOLD_UNROLL for (int a = 0; a < kSide; ++a) lines[a] = hn::LoadU(tag, from[i + a] + j);
  if constexpr (kSide > 1) TransposeSquare<kSide>(lines);
  EMFOLD_UNROLL for (int b = 0; b < kSide; ++b) {
    double* place = to[j + b] + i;
    hn::StoreU(kInto == Into::kSum ? hn::LoadU(tag, place) + lines[b] : lines[b], tag, place);
  }
}

struct Rectangle {
  int top = 0;
  int bottom;
  int left = 0;
  int right;
};

// Covers the area with the largest squares that fit, and passes each one's side, top and left to
// `move`.
template <int kSide, typename Move>
HWY_INLINE void ForEachSquare(Rectangle area, const Move& move) {
  const int bottom = area.bottom - ((area.bottom - area.top) % kSide);
  const int right = area.right - ((area.right - area.left) % kSide);
  for (int top = area.top; top < bottom; top += kSide) {
    for (int left = area.left; left < right; left += kSide)
      move(std::integral_constant<int, kSide>(), top, left);
  }
  if constexpr (kSide > 1) {
    if (right < area.right)
      ForEachSquare<kSide / 2>(
          {.top = area.top, .bottom = bottom, .left = right, .right = area.right}, move);
    if (bottom < area.bottom)
      ForEachSquare<kSide / 2>(
          {.top = bottom, .bottom = area.bottom, .left = area.left, .right = area.right}, move);
  }
}

// The outer loop takes the longer side, so that each cache line is finished before it is evicted.
void Transpose(ConstTile from, Tile to) {
  if (from.lines >= to.lines) {
    ForEachSquare<kLongestSide>({.bottom = from.lines, .right = to.lines},
                                [=](auto side, int i, int j)
                                    HWY_ATTR { MoveSquare<Into::kPlace, side>(from, i, to, j); });
  } else {
    ForEachSquare<kLongestSide>({.bottom = to.lines, .right = from.lines},
                                [=](auto side, int j, int i)
                                    HWY_ATTR { MoveSquare<Into::kPlace, side>(from, i, to, j); });
  }
}

void AddLookups(const int32_t* keys, int rows, ConstTile table, Tile scores) {
  const PickedLines<const double> picked = {.table = table, .keys = keys};
  ForEachSquare<kLongestSide>({.bottom = rows, .right = scores.lines},
                              [=](auto side, int i, int k)
                                  HWY_ATTR { MoveSquare<Into::kSum, side>(picked, i, scores, k); });
}

void AccumulateLookups(const int32_t* keys, int rows, ConstTile weights, Tile table) {
  const PickedLines<double> picked = {.table = table, .keys = keys};
  ForEachSquare<kLongestSide>({.bottom = rows, .right = weights.lines},
                              [=](auto side, int i, int k) HWY_ATTR {
                                MoveSquare<Into::kSum, side>(weights, k, picked, i);
                              });
}

// The values of kCount consecutive components for one row or label, in a few registers.
template <int kCount>
struct Band {
  static constexpr int kWidth = std::min(kCount, kLanes);
  static constexpr int kVectors = kCount / kWidth;

  HWY_INLINE explicit Band(const double* from) {
    EMFOLD_UNROLL for (int v = 0; v < kVectors; ++v) vectors[v] =
        hn::LoadU(Short<kWidth>(), from + (v * kWidth));
  }
  HWY_INLINE void Add(const double* from) {
    EMFOLD_UNROLL for (int v = 0; v < kVectors; ++v) vectors[v] =
        vectors[v] + hn::LoadU(Short<kWidth>(), from + (v * kWidth));
  }
  HWY_INLINE void StoreTo(double* to) const {
    EMFOLD_UNROLL for (int v = 0; v < kVectors; ++v)
        hn::StoreU(vectors[v], Short<kWidth>(), to + (v * kWidth));
  }

  hn::Vec<Short<kWidth>> vectors[kVectors];
};

// Covers the components with the widest bands that fit. Passes each one's width and first component
// to `use`, with working space that has a line of that width for each row.
template <int kCount = 8, typename Use>
HWY_INLINE void ForEachBand(int components, const Use& use, int first = 0) {
  HWY_ALIGN double by_row[kBlockRows * kCount];
  for (; first + kCount <= components; first += kCount)
    use(std::integral_constant<int, kCount>(), first, Tile{.data = by_row, .stride = kCount});
  if constexpr (kCount > 1) ForEachBand<kCount / 2>(components, use, first);
}

// Calls visit(i, line) for each row, with its line of the table from component `first` on.
template <typename T, typename Visit>
HWY_INLINE void ForEachLabel(LabelColumn<T> column, int rows, int first, const Visit& visit) {
  const BasicTile<T> table = column.table.Skip(first);
  for (int top = 0; top < rows; top += 4) {
    EMFOLD_UNROLL for (int i = 0; i < 4; ++i)
        visit(top + i, table[column.line_of_code[column.codes[top + i]]]);
  }
}

void AddLabels(std::span<const LabelColumn<const double>> columns, int rows, Tile scores) {
  ForEachBand(scores.lines, [=](auto count, int first, Tile sums) HWY_ATTR {
    ForEachLabel(columns[0], rows, first,
                 [=](int i, const double* line) HWY_ATTR { Band<count>(line).StoreTo(sums[i]); });
    for (const LabelColumn<const double>& column : columns.subspan(1)) {
      ForEachLabel(column, rows, first, [=](int i, const double* line) HWY_ATTR {
        Band<count> sum(sums[i]);
        sum.Add(line);
        sum.StoreTo(sums[i]);
      });
    }
    ForEachSquare<kLongestSide>(
        {.bottom = rows, .right = count}, [=](auto side, int i, int k) HWY_ATTR {
          MoveSquare<Into::kSum, side>(sums, i, scores.Lines(first, count), k);
        });
  });
}

void AccumulateLabels(std::span<const LabelColumn<double>> columns, int rows, ConstTile weights) {
  ForEachBand(weights.lines, [=](auto count, int first, Tile by_row) HWY_ATTR {
    HWY_NAMESPACE::Transpose(weights.Lines(first, count), by_row.Lines(0, rows));
    for (const LabelColumn<double>& column : columns) {
      ForEachLabel(column, rows, first, [=](int i, double* line) HWY_ATTR {
        Band<count> sum(by_row[i]);
        sum.Add(line);
        sum.StoreTo(line);
      });
    }
  });
}

// to[k] += factor from[k], for k under `count`.
template <int kWidth = kLanes>
HWY_INLINE void AddScaled(double factor, const double* from, int64_t count, double* to) {
  const Short<kWidth> tag;
  int64_t k = 0;
  for (; k + kWidth <= count; k += kWidth) {
    hn::StoreU(hn::MulAdd(hn::Set(tag, factor), hn::LoadU(tag, from + k), hn::LoadU(tag, to + k)),
               tag, to + k);
  }
  if constexpr (kWidth > 1) {
    if (k < count) AddScaled<kWidth / 2>(factor, from + k, count - k, to + k);
  }
}

// A large table does not fit in the cache, and the CPU cannot predict which lines the keys pick.
HWY_INLINE void PrefetchLines(SparseRow row, int n, ConstTile table) {
  constexpr int kAhead = 8;
  for (int next = n == 0 ? 1 : n + kAhead; next <= n + kAhead && next < row.size; ++next) {
    Prefetch(table[row.keys[next]], table.stride);
  }
}

void AddSparseProduct(SparseRow row, ConstTile table, double* sums) {
  for (int n = 0; n < row.size; ++n) {
    PrefetchLines(row, n, table);
    AddScaled(row.counts[n], table[row.keys[n]], table.stride, sums);
  }
}

void AccumulateSparse(SparseRow row, const double* weights, Tile table) {
  for (int n = 0; n < row.size; ++n) {
    PrefetchLines(row, n, table);
    AddScaled(row.counts[n], weights, table.stride, table[row.keys[n]]);
  }
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(Transpose);
HWY_EXPORT(AddLookups);
HWY_EXPORT(AccumulateLookups);
HWY_EXPORT(AddLabels);
HWY_EXPORT(AccumulateLabels);
HWY_EXPORT(AddSparseProduct);
HWY_EXPORT(AccumulateSparse);

void Transpose(ConstTile from, Tile to) { HWY_DYNAMIC_DISPATCH(Transpose)(from, to); }

void AddLookups(const int32_t* keys, int rows, ConstTile table, Tile scores) {
  HWY_DYNAMIC_DISPATCH(AddLookups)(keys, rows, table, scores);
}

void AccumulateLookups(const int32_t* keys, int rows, ConstTile weights, Tile table) {
  HWY_DYNAMIC_DISPATCH(AccumulateLookups)(keys, rows, weights, table);
}

void AddLabels(std::span<const LabelColumn<const double>> columns, int rows, Tile scores) {
  HWY_DYNAMIC_DISPATCH(AddLabels)(columns, rows, scores);
}

void AccumulateLabels(std::span<const LabelColumn<double>> columns, int rows, ConstTile weights) {
  HWY_DYNAMIC_DISPATCH(AccumulateLabels)(columns, rows, weights);
}

void AddSparseProduct(SparseRow row, ConstTile table, double* sums) {
  HWY_DYNAMIC_DISPATCH(AddSparseProduct)(row, table, sums);
}

void AccumulateSparse(SparseRow row, const double* weights, Tile table) {
  HWY_DYNAMIC_DISPATCH(AccumulateSparse)(row, weights, table);
}

}  // namespace emfold::kernels
#endif
