// Between a block's tiles, which have a line for each component, and tables that have a line for
// each label with the components side by side. Any sizes will do.
#ifndef EMFOLD_WORKER_KERNELS_TABLES_H_
#define EMFOLD_WORKER_KERNELS_TABLES_H_

#include <cstdint>

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// to[j][i] = from[i][j].
void Transpose(ConstTile from, Tile to);

// scores[k][i] += table[keys[i]][k].
void AddLookups(const int32_t* keys, int rows, ConstTile table, Tile scores);

// table[keys[i]][k] += weights[k][i].
void AccumulateLookups(const int32_t* keys, int rows, ConstTile weights, Tile table);

// How often each of some labels occurs.
struct SparseRow {
  const int32_t* keys;
  const double* counts;
  int size;
};

// sums[k] += sum_n counts[n] table[keys[n]][k], for k under the table's stride.
void AddSparseProduct(SparseRow row, ConstTile table, double* sums);

// table[keys[n]][k] += counts[n] weights[k], likewise.
void AccumulateSparse(SparseRow row, const double* weights, Tile table);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_TABLES_H_
