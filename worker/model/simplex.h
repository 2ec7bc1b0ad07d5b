// What mixing weights and category probabilities have in common.
#ifndef EMFOLD_WORKER_MODEL_SIMPLEX_H_
#define EMFOLD_WORKER_MODEL_SIMPLEX_H_

#include <span>

#include "worker/base/random.h"
#include "worker/model/update_group.h"

namespace emfold {

// The share of the pooled distribution in a discrete family's start.
inline constexpr double kDiscreteSmoothing = 0.05;

// Sets a node's only parameter, `size` probabilities, in proportion to the counts that start at
// statistic `first_count`.
void UpdateSimplex(const UpdateGroup& group, int first_count, int size);

// Sets a node's only parameter to part / whole. Like a simplex it reaches 0 or 1 only as a starting
// value, and then stays there.
void UpdateProbability(Members sharing, double part, double whole);

// An index, drawn with these probabilities.
int DrawIndex(std::span<const double> probabilities, KeyedRandom& random);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_SIMPLEX_H_
