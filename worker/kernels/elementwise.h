// Functions of each value in a line, in place. `rows` is always a multiple of kRowGroup.
#ifndef EMFOLD_WORKER_KERNELS_ELEMENTWISE_H_
#define EMFOLD_WORKER_KERNELS_ELEMENTWISE_H_

namespace emfold::kernels {

// Requires finite values, 0 or more.
void Log1p(double* values, int rows);

// Requires values under 700.
void Exp(double* values, int rows);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_ELEMENTWISE_H_
