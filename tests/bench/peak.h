// What one core can do at best, in the instruction set that the kernels use.
#ifndef EMFOLD_TESTS_BENCH_PEAK_H_
#define EMFOLD_TESTS_BENCH_PEAK_H_

#include <cstdint>
#include <span>

namespace emfold::kernels {

// Independent multiply-adds in registers. Adds their count of operations to `operations`.
double MultiplyAndAdd(int rounds, double& operations);

// The sum of the values, whose count is a multiple of twice kRowGroup.
double ReadAll(std::span<const double> values);

}  // namespace emfold::kernels

#endif  // EMFOLD_TESTS_BENCH_PEAK_H_
