// Resamples observations by changing their weights, for a replicate of the bootstrap. The Evaluator
// calls it for each block.
//
// In a resample of n observations, each occurs Binomial(n, 1 / n) times, which tends to Poisson(1).
// Independent Poisson counts (Hanley and MacGibbon, 2006) need no knowledge of the other rows, so
// every rank can draw its own from the observations' numbers.
#ifndef EMFOLD_WORKER_MODEL_ESTEP_RESAMPLING_H_
#define EMFOLD_WORKER_MODEL_ESTEP_RESAMPLING_H_

#include <cstdint>
#include <span>

#include "worker/base/random.h"

namespace emfold {

// `weights` are those of the observations from number `first` on. A weight w that stands for copies
// becomes Poisson(w), and a sampling weight becomes w times Poisson(1).
void ResampleWeights(KeyedRandom random, bool are_copies, uint64_t first,
                     std::span<double> weights);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ESTEP_RESAMPLING_H_
