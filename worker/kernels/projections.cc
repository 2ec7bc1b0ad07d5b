#include "worker/kernels/projections.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/projections.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

// A register tile has two vectors for each direction of a group. The sums that involve no direction
// are taken along with the first group.
constexpr int kGroup = kAccumulators / 2;

// AddProjections for the kDirections directions from `top`, or as many as are left.
template <int kDirections>
void ProjectOnGroup(const Panel& panel, ConstTile directions, const double* scales, int top,
                    Tile projections, double* squares) {
  if constexpr (kDirections > 1) {
    if (projections.lines - top < kDirections)
      return ProjectOnGroup<kDirections - 1>(panel, directions, scales, top, projections, squares);
  }
  const auto [x, rows, centre] = panel;
  for (int i = 0; i < rows; i += 2 * kLanes) {
    Vector sums[kDirections][2];
    Vector norms[2] = {Load(squares + i), Load(squares + i + kLanes)};
    EMFOLD_UNROLL for (int k = 0; k < kDirections; ++k) {
      sums[k][0] = Load(projections[top + k] + i);
      sums[k][1] = Load(projections[top + k] + i + kLanes);
    }
    for (int j = 0; j < x.lines; ++j) {
      const Vector low = Load(x[j] + i) - Splat(centre[j]);
      const Vector high = Load(x[j] + i + kLanes) - Splat(centre[j]);
      norms[0] = hn::MulAdd(low * Splat(scales[j]), low, norms[0]);
      norms[1] = hn::MulAdd(high * Splat(scales[j]), high, norms[1]);
      EMFOLD_UNROLL for (int k = 0; k < kDirections; ++k) {
        const Vector entry = Splat(directions[j][top + k]);
        sums[k][0] = hn::MulAdd(entry, low, sums[k][0]);
        sums[k][1] = hn::MulAdd(entry, high, sums[k][1]);
      }
    }
    EMFOLD_UNROLL for (int k = 0; k < kDirections; ++k) {
      Store(sums[k][0], projections[top + k] + i);
      Store(sums[k][1], projections[top + k] + i + kLanes);
    }
    if (top > 0) continue;
    Store(norms[0], squares + i);
    Store(norms[1], squares + i + kLanes);
  }
}

void AddProjections(const Panel& panel, ConstTile directions, const double* scales,
                    Tile projections, double* squares) {
  for (int top = 0; top < projections.lines; top += kGroup)
    ProjectOnGroup<kGroup>(panel, directions, scales, top, projections, squares);
}

// AccumulateProjected for kColumns columns from `left`, and kDirections directions from `top`.
template <int kColumns, int kDirections>
HWY_INLINE void AccumulateTile(const Panel& panel, const double* weights, ConstTile projections,
                               int left, int top, const ProjectedSums& sums) {
  Vector products[kColumns][kDirections];
  Vector moments[kColumns][2];
  Clear(products);
  Clear(moments);
  for (int i = 0; i < panel.rows; i += kLanes) {
    Vector weighted[kColumns];
    EMFOLD_UNROLL for (int a = 0; a < kColumns; ++a) {
      const Vector gap = Load(panel.x[left + a] + i) - Splat(panel.centre[left + a]);
      weighted[a] = Load(weights + i) * gap;
      moments[a][0] = moments[a][0] + weighted[a];
      moments[a][1] = hn::MulAdd(weighted[a], gap, moments[a][1]);
    }
    EMFOLD_UNROLL for (int k = 0; k < kDirections; ++k) {
      const Vector projection = Load(projections[top + k] + i);
      EMFOLD_UNROLL for (int a = 0; a < kColumns; ++a) products[a][k] =
          hn::MulAdd(weighted[a], projection, products[a][k]);
    }
  }
  EMFOLD_UNROLL for (int a = 0; a < kColumns; ++a) {
    double* to = sums.products[left + a] + top;
    EMFOLD_UNROLL for (int k = 0; k + 1 < kDirections; k += 2)
        AddSums(products[a][k], products[a][k + 1], to + k);
    if constexpr (kDirections % 2 == 1) to[kDirections - 1] += Sum(products[a][kDirections - 1]);
    if (top > 0) continue;
    sums.first[left + a] += Sum(moments[a][0]);
    sums.second[left + a] += Sum(moments[a][1]);
  }
}

template <int kDirections>
void AccumulateGroup(const Panel& panel, const double* weights, ConstTile projections, int top,
                     const ProjectedSums& sums) {
  if constexpr (kDirections > 1) {
    if (projections.lines - top < kDirections)
      return AccumulateGroup<kDirections - 1>(panel, weights, projections, top, sums);
  }
  int j = 0;
  for (; j + 2 <= panel.x.lines; j += 2)
    AccumulateTile<2, kDirections>(panel, weights, projections, j, top, sums);
  if (j < panel.x.lines) AccumulateTile<1, kDirections>(panel, weights, projections, j, top, sums);
}

void AccumulateProjected(const Panel& panel, const double* weights, ConstTile projections,
                         const ProjectedSums& sums) {
  for (int top = 0; top < projections.lines; top += kGroup)
    AccumulateGroup<kGroup>(panel, weights, projections, top, sums);
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(AddProjections);
HWY_EXPORT(AccumulateProjected);

void AddProjections(const Panel& panel, ConstTile directions, const double* scales,
                    Tile projections, double* squares) {
  HWY_DYNAMIC_DISPATCH(AddProjections)(panel, directions, scales, projections, squares);
}

void AccumulateProjected(const Panel& panel, const double* weights, ConstTile projections,
                         const ProjectedSums& sums) {
  HWY_DYNAMIC_DISPATCH(AccumulateProjected)(panel, weights, projections, sums);
}

}  // namespace emfold::kernels
#endif
