// Matrix products over a block, in register tiles. `rows` is always a multiple of kRowGroup.
#ifndef EMFOLD_WORKER_KERNELS_PRODUCTS_H_
#define EMFOLD_WORKER_KERNELS_PRODUCTS_H_

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// scores[k][i] += sum_f coefficients[k][f] features[f][i].
void AddLinear(ConstTile features, int rows, ConstTile coefficients, Tile scores);

// sums[k][f] += sum_i weights[k][i] features[f][i].
void AccumulateDots(ConstTile features, int rows, ConstTile weights, Tile sums);

// sums[k] = sum_i lines[k][i].
void SumLines(ConstTile lines, int rows, double* sums);

// A block of several columns, about a centre.
struct CentredBlock {
  ConstTile x;
  int rows;
  const double* centre;
  // Working space with as many lines as x.
  Tile temporary;
};

// scores[i] += peak - |whitener (x_i - centre)|^2 / 2. Reads the lower triangle of `whitener`.
void AddMahalanobis(const CentredBlock& block, ConstTile whitener, double peak, double* scores);

// With d_i = x_i - centre: first += sum_i weights[i] d_i; second += sum_i weights[i] d_i d_i'.
// Only the lower triangle of `second` is complete. No weight may be negative.
void AccumulateScatter(const CentredBlock& block, const double* weights, double* first,
                       Tile second);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_PRODUCTS_H_
