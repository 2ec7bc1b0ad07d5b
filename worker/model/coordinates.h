#ifndef EMFOLD_WORKER_MODEL_COORDINATES_H_
#define EMFOLD_WORKER_MODEL_COORDINATES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/block.h"
#include "worker/model/seeds.h"

namespace emfold {

// A block's rows as points, so that a start can measure their distance from seeds. A cell is one
// coordinate. A sequence of numbers gives its mean, and one of labels the square roots of their
// shares, with a large vocabulary folded onto a few.
class Coordinates {
 public:
  // An entry for each input of the model.
  struct Scales {
    std::span<const double> means;
    std::span<const double> variances;
  };

  Coordinates(const SeedLayout::Site& site, const Block& block, Scales scales);

  // closeness[k][i] = minus the squared distance from row i to seed k, on standardised columns.
  void Measure(const double* seeds, Tile closeness) const;
  void CopyRow(int row, double* seed) const;

 private:
  struct Axis {
    // One of these two is null.
    kernels::Cells numbers = {};
    const uint32_t* codes = nullptr;
    // What a missing number counts as in a seed.
    double mean = 0;
    double variance = 1;
  };

  std::vector<Axis> axes_;
  std::vector<double> summaries_;
  int rows_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COORDINATES_H_
