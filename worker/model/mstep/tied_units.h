// The Estimator's work on tied units that no one node can do for them: the M-step of regressions
// with different predictors that share a variance, and the pooling of units that share
// coefficients.
#ifndef EMFOLD_WORKER_MODEL_MSTEP_TIED_UNITS_H_
#define EMFOLD_WORKER_MODEL_MSTEP_TIED_UNITS_H_

#include <vector>

#include "worker/model/compiled/model.h"

namespace emfold {

// Whether the group's units differ in their terms, and so share nothing but a normal variance.
bool SharesOnlyVariance(const Model& model, const UnitGroup& group);

// The M-step of such a group. A line does not depend on its variance, so each unit is fitted alone,
// and the variance is then the mean of theirs by weight. Returns whether it is at its floor.
bool UpdateAndPoolVariances(const Model& model, const UnitGroup& group, Members members);

// The sum of the members' statistics, with their predictors all centred like the first one's.
// Requires that `first`, the unit of the first member, has predictors.
std::vector<double> PoolStatistics(const Unit& first, Members members);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MSTEP_TIED_UNITS_H_
