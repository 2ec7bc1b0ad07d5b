// Approximates a distribution of one number by a mixture of normal ones, each with the probability,
// the mean and the variance of one interval, or slice. MissingPredictors uses it to integrate over
// a predictor whose family is not normal.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_SLICES_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_SLICES_H_

#include <vector>

#include "worker/model/compiled/model.h"

namespace emfold {

struct NormalSlice {
  double probability;
  double mean;
  // 0 for a single value.
  double variance = 0;
  // For a family of labels: which one it is.
  int category = -1;
};

// Cuts a unit of one column into at most `count` slices. They come from a fixed sample, which is
// large enough for errors of about 0.2% of a standard deviation. A family of labels gets one slice
// for each label.
std::vector<NormalSlice> SliceDistribution(const Model& model, const Unit& unit, const Frame& frame,
                                           int count);

// A t distribution is a normal one whose variance is multiplied by a random factor. Returns a
// quadrature rule for that factor, with `count` points as the slices' means.
std::vector<NormalSlice> SliceHiddenScale(double df, int count);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_SLICES_H_
