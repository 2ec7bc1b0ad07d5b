// The scaled forward and backward recursions for a chain that has a transition matrix A_t for each
// step, in ForwardPage::transitions. Arithmetic::Scaled calls them. Their formulas and results are
// those of ForwardSteps and BackwardSteps in kernels/chain.h, with A_t for the move into step t.
//
// The matrices are computed in vectors that run along the steps. Each entry is then used only once
// in each direction, so these loops read it where it lies instead of regrouping it by state.
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_VARYING_CHAIN_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_VARYING_CHAIN_H_

#include <span>

#include "worker/model/hidden/chain.h"
#include "worker/model/node/steps.h"

namespace emfold {

// Returns the smallest sum of a step. No transition is under kSmallestEstimate, so the predicted
// probabilities need no check.
double ForwardVaryingSteps(const Chain& chain, const ForwardPage& page,
                           std::span<const Steps::Run> runs);

void BackwardVaryingSteps(const Chain& chain, const ForwardPage& page,
                          std::span<const Steps::Run> runs, const double* weights,
                          const BackwardState& state);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_VARYING_CHAIN_H_
