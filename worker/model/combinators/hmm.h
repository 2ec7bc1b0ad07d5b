// The `hmm` combinator: a hidden Markov model whose states emit from any models. It is fitted by
// the Baum-Welch algorithm (see Rabiner, 1989), whose recursions are in hidden/.
//
//   Density      the sum over all paths of states s of
//                initial[s_1] p_s1(x_1) transitions[s_1][s_2] p_s2(x_2) ...
//   Statistics   the expected counts of the first states and of the transitions, weighted by w
//   M-step       the initial probabilities and each row of transitions are their normalised counts
//
// The model of a state gets each step with the weight w times the posterior of that state. With
// given=, each row of transitions is a multinomial logit of the predictors of the step that it
// leads into. That and initial=stationary change the M-step, which is in hmm_chain.h.
//
// registry.cc lists it, and node/node.h defines the weights w.
#ifndef EMFOLD_WORKER_MODEL_COMBINATORS_HMM_H_
#define EMFOLD_WORKER_MODEL_COMBINATORS_HMM_H_

#include "worker/model/node/family.h"

namespace emfold {

Family HmmFamily();

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMBINATORS_HMM_H_
