// Projects a block's centred cells onto a few directions, and sums their products with those
// projections. These two matrix products hold nearly all the arithmetic of a factor analyser.
//
// In the formulas j is a column, k a direction, i a row, and r[j][i] = x[j][i] - centre[j]. Each
// call adds to its results, so a wide table can go through in panels that fit in the cache.
#ifndef EMFOLD_WORKER_KERNELS_PROJECTIONS_H_
#define EMFOLD_WORKER_KERNELS_PROJECTIONS_H_

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// A panel of this many columns stays in the L1 cache while each component reads it.
inline constexpr int kPanelColumns = 24;

// Some columns of a block, one in each line of `x`. `rows` is a multiple of kRowGroup.
struct Panel {
  ConstTile x;
  int rows;
  const double* centre;
};

// projections[k][i] += sum_j directions[j][k] r[j][i];  squares[i] += sum_j scales[j] r[j][i]^2.
void AddProjections(const Panel& panel, ConstTile directions, const double* scales,
                    Tile projections, double* squares);

// Sums over the rows, with an entry or a line for each column.
struct ProjectedSums {
  double* first;
  double* second;
  Tile products;
};

// With w = weights[i]:  first[j] += sum_i w r[j][i];  second[j] += sum_i w r[j][i]^2;
// products[j][k] += sum_i w r[j][i] projections[k][i].
void AccumulateProjected(const Panel& panel, const double* weights, ConstTile projections,
                         const ProjectedSums& sums);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_PROJECTIONS_H_
