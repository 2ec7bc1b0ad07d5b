// Random starts for a factor analyser that is in no mixture. Its likelihood has local maxima too,
// which differ in the columns that the factors explain, but it has no rows to share out. So the
// Initialiser begins each start after the first with each factor on a random column.
#ifndef EMFOLD_WORKER_MODEL_STARTS_RANDOM_FACTORS_H_
#define EMFOLD_WORKER_MODEL_STARTS_RANDOM_FACTORS_H_

#include <span>

#include "worker/base/random.h"
#include "worker/model/compiled/model.h"

namespace emfold {

// Whether the model has no components, and has a factor analyser whose loadings and noise are
// neither given nor shared.
bool HasLoneFactors(const Model& model);

// Redraws the loadings and the noise of those, on the scale that `parameters` give each column.
void RandomiseLoneFactors(const Model& model, KeyedRandom random, std::span<double> parameters);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_STARTS_RANDOM_FACTORS_H_
