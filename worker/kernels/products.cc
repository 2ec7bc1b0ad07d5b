#include "worker/kernels/products.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/products.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

constexpr int kTileHeight = 4;
constexpr int kTileWidth = kAccumulators == 8 ? 3 : 4;

template <int kHeight>
HWY_INLINE void AddLinearToLines(ConstTile features, int rows, ConstTile coefficients,
                                 Tile scores) {
  for (int i = 0; i < rows; i += kStripRows) {
    Strip sums[kHeight];
    EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) sums[a] = Strip(scores[a] + i);
    for (int f = 0; f < features.lines; ++f) {
      const Strip feature(features[f] + i);
      EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) {
        const Vector coefficient = Splat(coefficients[a][f]);
        sums[a].Update([&](Vector sum, int at)
                           HWY_ATTR { return hn::MulAdd(coefficient, feature.At(at), sum); });
      }
    }
    EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) sums[a].StoreTo(scores[a] + i);
  }
}

void AddLinear(ConstTile features, int rows, ConstTile coefficients, Tile scores) {
  int k = 0;
  for (; k + 2 <= scores.lines; k += 2)
    AddLinearToLines<2>(features, rows, coefficients.Lines(k, 2), scores.Lines(k, 2));
  if (k < scores.lines)
    AddLinearToLines<1>(features, rows, coefficients.Lines(k, 1), scores.Lines(k, 1));
}

// dots[a][b] += left[a] * right[b], for the vector of rows from i.
template <int kHeight, int kWidth>
HWY_INLINE void AddProducts(ConstTile left, ConstTile right, int i,
                            Vector (&dots)[kHeight][kWidth]) {
  Vector held[kWidth];
  EMFOLD_UNROLL for (int b = 0; b < kWidth; ++b) held[b] = Load(right[b] + i);
  EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) {
    const Vector factor = Load(left[a] + i);
    EMFOLD_UNROLL for (int b = 0; b < kWidth; ++b) dots[a][b] =
        hn::MulAdd(factor, held[b], dots[a][b]);
  }
}

// sums[a][b] += left[a] . right[b], for a tile that is at most kHeight by kWidth.
template <int kHeight, int kWidth>
void AddDotTile(ConstTile left, ConstTile right, int rows, Tile sums) {
  if constexpr (kHeight > 1) {
    if (left.lines < kHeight) return AddDotTile<kHeight - 1, kWidth>(left, right, rows, sums);
  }
  if constexpr (kWidth > 1) {
    if (right.lines < kWidth) return AddDotTile<kHeight, kWidth - 1>(left, right, rows, sums);
  }
  // A small tile has too few sums to hide their latency, and so keeps two of each.
  constexpr int kDepth = 2 * kHeight * kWidth <= kAccumulators ? 2 : 1;
  Vector dots[kDepth][kHeight][kWidth];
  Clear(dots);
  for (int first = 0; first < rows; first += kDepth * kLanes) {
    EMFOLD_UNROLL for (int d = 0; d < kDepth; ++d)
        AddProducts(left, right, first + (d * kLanes), dots[d]);
  }
  const auto dot = [&](int a, int b) HWY_ATTR {
    return kDepth == 1 ? dots[0][a][b] : dots[0][a][b] + dots[kDepth - 1][a][b];
  };
  EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) {
    EMFOLD_UNROLL for (int b = 0; b + 1 < kWidth; b += 2)
        AddSums(dot(a, b), dot(a, b + 1), sums[a] + b);
    if constexpr (kWidth % 2 == 1) sums[a][kWidth - 1] += Sum(dot(a, kWidth - 1));
  }
}

void AccumulateDots(ConstTile features, int rows, ConstTile weights, Tile sums) {
  for (int k = 0; k < weights.lines; k += kTileHeight) {
    for (int f = 0; f < features.lines; f += kTileWidth) {
      AddDotTile<kTileHeight, kTileWidth>(weights.Lines(k, weights.lines - k),
                                          features.Lines(f, features.lines - f), rows,
                                          sums.Lines(k, sums.lines - k).Skip(f));
    }
  }
}

void SumLines(ConstTile lines, int rows, double* sums) {
  for (int k = 0; k < lines.lines; ++k) {
    Strip total;
    for (int i = 0; i < rows; i += kStripRows)
      total.Update([&](Vector sum, int at) HWY_ATTR { return sum + Load(lines[k] + i + at); });
    sums[k] = total.Total();
  }
}

// norms += the squares of lines [top, top + kHeight) of whitener * gaps, for two vectors of rows.
template <int kHeight>
HWY_INLINE void AddWhitenedSquares(ConstTile whitener, ConstTile gaps, int top,
                                   Vector (&norms)[2]) {
  if constexpr (kHeight > 1) {
    if (gaps.lines - top < kHeight) {
      return AddWhitenedSquares<kHeight - 1>(whitener, gaps, top, norms);
    }
  }
  Vector z[kHeight][2];
  EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) z[a][0] = z[a][1] = Zero();
  const auto add_column = [&](int j, int first_line) HWY_ATTR {
    const Vector low = Load(gaps[j]);
    const Vector high = Load(gaps[j] + kLanes);
    EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) {
      if (a < first_line) continue;
      const Vector entry = Splat(whitener[top + a][j]);
      z[a][0] = hn::MulAdd(entry, low, z[a][0]);
      z[a][1] = hn::MulAdd(entry, high, z[a][1]);
    }
  };
  for (int j = 0; j < top; ++j) add_column(j, 0);
  EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) add_column(top + a, a);
  EMFOLD_UNROLL for (int a = 0; a < kHeight; ++a) {
    norms[0] = hn::MulAdd(z[a][0], z[a][0], norms[0]);
    norms[1] = hn::MulAdd(z[a][1], z[a][1], norms[1]);
  }
}

void AddMahalanobis(const CentredBlock& block, ConstTile whitener, double peak, double* scores) {
  const auto [x, rows, centre, gaps] = block;
  for (int i = 0; i < rows; i += 2 * kLanes) {
    for (int j = 0; j < x.lines; ++j) {
      const Vector middle = Splat(centre[j]);
      Store(Load(x[j] + i) - middle, gaps[j]);
      Store(Load(x[j] + i + kLanes) - middle, gaps[j] + kLanes);
    }
    Vector norms[2] = {Zero(), Zero()};
    for (int top = 0; top < x.lines; top += kTileHeight) {
      AddWhitenedSquares<kTileHeight>(whitener, gaps, top, norms);
    }
    EMFOLD_UNROLL for (int v = 0; v < 2; ++v) {
      const int at = i + (v * kLanes);
      // Products that overflow with opposite signs leave NaN, where the true norm is huge.
      const Vector norm = hn::IfThenElse(hn::IsNaN(norms[v]), hn::Inf(Doubles()), norms[v]);
      Store(Load(scores + at) + hn::MulAdd(Splat(-0.5), norm, Splat(peak)), scores + at);
    }
  }
}

void AccumulateScatter(const CentredBlock& block, const double* weights, double* first,
                       Tile second) {
  const auto [x, rows, centre, scaled] = block;
  // Scaling both factors by sqrt(weight) halves the working set.
  HWY_ALIGN double roots[kBlockRows];
  for (int i = 0; i < rows; i += kLanes) Store(hn::Sqrt(Load(weights + i)), roots + i);
  for (int j = 0; j < x.lines; ++j) {
    const Vector middle = Splat(centre[j]);
    Strip total;
    for (int i = 0; i < rows; i += kStripRows) {
      total.Update([&, cells = x[j] + i, out = scaled[j] + i](Vector sum, int at) HWY_ATTR {
        const Vector root = Load(roots + i + at);
        const Vector value = root * (Load(cells + at) - middle);
        Store(value, out + at);
        return hn::MulAdd(root, value, sum);
      });
    }
    first[j] += total.Total();
  }
  for (int top = 0; top < x.lines; top += kTileHeight) {
    const int height = std::min(kTileHeight, x.lines - top);
    HWY_NAMESPACE::AccumulateDots(scaled.Lines(0, top + height), rows, scaled.Lines(top, height),
                                  second.Lines(top, height));
  }
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(AddLinear);
HWY_EXPORT(AccumulateDots);
HWY_EXPORT(SumLines);
HWY_EXPORT(AddMahalanobis);
HWY_EXPORT(AccumulateScatter);

void AddLinear(ConstTile features, int rows, ConstTile coefficients, Tile scores) {
  HWY_DYNAMIC_DISPATCH(AddLinear)(features, rows, coefficients, scores);
}

void AccumulateDots(ConstTile features, int rows, ConstTile weights, Tile sums) {
  HWY_DYNAMIC_DISPATCH(AccumulateDots)(features, rows, weights, sums);
}

void SumLines(ConstTile lines, int rows, double* sums) {
  HWY_DYNAMIC_DISPATCH(SumLines)(lines, rows, sums);
}

void AddMahalanobis(const CentredBlock& block, ConstTile whitener, double peak, double* scores) {
  HWY_DYNAMIC_DISPATCH(AddMahalanobis)(block, whitener, peak, scores);
}

void AccumulateScatter(const CentredBlock& block, const double* weights, double* first,
                       Tile second) {
  HWY_DYNAMIC_DISPATCH(AccumulateScatter)(block, weights, first, second);
}

}  // namespace emfold::kernels
#endif
