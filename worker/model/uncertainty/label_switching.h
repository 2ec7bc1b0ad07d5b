// Undoes label switching (Stephens, 2000) in a refit, before the bootstrap compares it with the
// fit. A refit starts at the fit, but components that overlap may still change places.
//
// At each mixture and hmm, the refit's components are matched to the fit's so that their squared
// distances, in standard deviations, add up to little. The distance between two components is taken
// after their own components have been matched. Components change places only if that leaves the
// objective as it is: they must have the same shape, fixed values and priors.
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_LABEL_SWITCHING_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_LABEL_SWITCHING_H_

#include <span>
#include <vector>

#include "worker/model/compiled/model.h"

namespace emfold {

// How far one of the block's values lies above another. Angles differ by at most half a circle.
double Difference(const Unit& unit, const ParameterBlock& block, double value, double reference);

// Returns the parameters of `refit`, with its components numbered as those of `fit` are.
std::vector<double> UndoLabelSwitching(const Model& model, std::span<const double> fit,
                                       std::span<const double> refit);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_LABEL_SWITCHING_H_
