// The fixed distributions that location_scale.cc and exponential_density.cc shift and stretch. Each
// gives the logs of its density and of its two tails, with their first two derivatives.
#ifndef EMFOLD_WORKER_MODEL_DENSITIES_STANDARD_DISTRIBUTIONS_H_
#define EMFOLD_WORKER_MODEL_DENSITIES_STANDARD_DISTRIBUTIONS_H_

#include "worker/base/random.h"

namespace emfold {

// A function of z, and its derivatives.
struct TaylorTerms {
  double value;
  double first;
  double second;
};

struct StandardDistribution {
  TaylorTerms (*log_density)(double z);
  // log P(Z < z) and log P(Z > z).
  TaylorTerms (*log_lower_tail)(double z);
  TaylorTerms (*log_upper_tail)(double z);
  double (*draw)(KeyedRandom& random);
};

const StandardDistribution& StandardNormal();
const StandardDistribution& StandardLogistic();
// The log of a standard exponential variable.
const StandardDistribution& StandardExtremeValue();

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_DENSITIES_STANDARD_DISTRIBUTIONS_H_
