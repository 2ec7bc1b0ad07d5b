// Kernels for the families over labels, such as `categorical` and `multinomial`. Their tables have
// a line for each label with the components side by side, while a block's tiles have a line for
// each component. In the formulas k is a component and i is a row. Sizes need no padding.
#ifndef EMFOLD_WORKER_KERNELS_TABLES_H_
#define EMFOLD_WORKER_KERNELS_TABLES_H_

#include <cstdint>
#include <span>

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// to[j][i] = from[i][j].
void Transpose(ConstTile from, Tile to);

// scores[k][i] += table[keys[i]][k].
void AddLookups(const int32_t* keys, int rows, ConstTile table, Tile scores);

// table[keys[i]][k] += weights[k][i].
void AccumulateLookups(const int32_t* keys, int rows, ConstTile weights, Tile table);

// A column of labels and its table, in which a row's line is table[line_of_code[codes[i]]].
template <typename T>
struct LabelColumn {
  const uint32_t* codes;
  const int32_t* line_of_code;
  BasicTile<T> table;
};

// The same two for one or more columns, which share the cost of transposing. `rows` is a multiple
// of kRowGroup, and at most kBlockRows.
void AddLabels(std::span<const LabelColumn<const double>> columns, int rows, Tile scores);
void AccumulateLabels(std::span<const LabelColumn<double>> columns, int rows, ConstTile weights);

// A sparse vector of counts: label keys[n] occurs counts[n] times.
struct SparseRow {
  const int32_t* keys;
  const double* counts;
  int size;
};

// sums[k] += sum_n counts[n] table[keys[n]][k], for each k less than the table's stride.
void AddSparseProduct(SparseRow row, ConstTile table, double* sums);

// table[keys[n]][k] += counts[n] weights[k], for each k less than the table's stride.
void AccumulateSparse(SparseRow row, const double* weights, Tile table);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_TABLES_H_
