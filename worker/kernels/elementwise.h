// Functions of each value in a line. `rows` is always a multiple of kRowGroup.
#ifndef EMFOLD_WORKER_KERNELS_ELEMENTWISE_H_
#define EMFOLD_WORKER_KERNELS_ELEMENTWISE_H_

#include <cstdint>

namespace emfold::kernels {

// Requires finite values, 0 or more.
void Log1p(double* values, int rows);

// Requires values under 700.
void Exp(double* values, int rows);

// For any count of values from 0 to 1e290.
void LogProbabilities(const double* from, int64_t count, double* to);

// Among any count of values: how many at the start have a fraction and lie within the bounds.
int64_t LeadingFractions(const double* x, int64_t count, double least, double greatest);

// `present` is 1 for a cell in a family's support, and otherwise 0. Outside the support,
// `base_measure` is 0 for a missing cell, and -inf for any other.
struct Marks {
  double* present;
  double* base_measure;
};

// For whole numbers from 0 up, whose base measure is 0. `counts` gets them, and 0 for the rest.
void MarkCounts(const double* x, int rows, Marks marks, double* counts);

// clean[i] = x[i] where present[i] is 1, and otherwise 0.
void KeepPresent(const double* x, const double* present, int rows, double* clean);

// For numbers above 0, whose base measure is power * log x.
void MarkPositives(const double* x, const double* log_x, double power, int rows, Marks marks);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_ELEMENTWISE_H_
