// What the tests of the kernels share.
#ifndef EMFOLD_TESTS_WORKER_KERNELS_CASES_H_
#define EMFOLD_TESTS_WORKER_KERNELS_CASES_H_

#include <cmath>
#include <limits>
#include <vector>

#include "gtest/gtest.h"
#include "tests/worker/kernels/instruction_sets.h"
#include "worker/base/random.h"
#include "worker/kernels/tile.h"

namespace emfold::kernels {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Random values, deliberately off any vector's alignment.
class Lines {
 public:
  Lines(int lines, uint64_t seed, double least = -2, double most = 2)
      : lines_(lines), values_(1 + (lines * kLineStride)) {
    KeyedRandom random(seed);
    for (double& value : values_) value = least + ((most - least) * random.Uniform());
  }

  Tile tile() { return {.data = &values_[1], .lines = lines_}; }
  double* operator[](int line) { return tile()[line]; }

 private:
  int lines_;
  std::vector<double> values_;
};

template <typename Term>
double Sum(int count, Term term) {
  long double sum = 0;  // NOLINT(google-runtime-float): the reference needs the extra digits.
  for (int i = 0; i < count; ++i) sum += term(i);
  return static_cast<double>(sum);
}

// Compares all the lines, including what lies past the part that the kernel may touch.
template <typename Increase>
void ExpectIncreased(Lines& after, Lines& before, int width, Increase increase) {
  for (int k = 0; k < after.tile().lines; ++k) {
    for (int i = 0; i < kLineStride; ++i) {
      const double expected = before[k][i] + (i < width ? increase(k, i) : 0);
      ASSERT_NEAR(after[k][i], expected, 1e-12 * (1 + std::abs(expected))) << k << ", " << i;
    }
  }
}

// Line counts on both sides of every register tile's edge.
template <typename Check>
void ForEachCase(Check check) {
  for (const int64_t set : InstructionSets()) {
    UseInstructionSets(set);
    for (const int rows : {kRowGroup, 3 * kRowGroup, kBlockRows}) {
      for (const int lines : {1, 2, 3, 4, 5, 7, 8, 13}) {
        SCOPED_TRACE(testing::Message()
                     << InstructionSetInUse() << ", " << rows << " by " << lines);
        check(rows, lines);
      }
    }
  }
}

}  // namespace emfold::kernels

#endif  // EMFOLD_TESTS_WORKER_KERNELS_CASES_H_
