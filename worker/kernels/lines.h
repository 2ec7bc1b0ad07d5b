// Arithmetic on whole lines of a tile. A plain loop would use only the narrowest vectors, if any.
//
// `rows` is a multiple of kRowGroup. The result may overwrite an argument.
#ifndef EMFOLD_WORKER_KERNELS_LINES_H_
#define EMFOLD_WORKER_KERNELS_LINES_H_

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// to[i] = a[i] + b[i], a[i] - b[i] and a[i] b[i].
void Add(const double* a, const double* b, int rows, double* to);
void Subtract(const double* a, const double* b, int rows, double* to);
void Multiply(const double* a, const double* b, int rows, double* to);

// to[i] = x[i] - centre.
void Centre(const double* x, double centre, int rows, double* to);

// to[i] = factors[i] (whole - parts[i]).
void MultiplyByRest(const double* factors, double whole, const double* parts, int rows, double* to);

// line[i] *= weights[i]. The result is 0 where the weight is, even if the value is not finite.
void Weigh(const double* weights, int rows, double* line);

// to[i] = the number of the first line that has the greatest value for row i.
void FindGreatest(ConstTile lines, int rows, double* to);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_LINES_H_
