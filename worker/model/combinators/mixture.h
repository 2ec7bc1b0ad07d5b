// The `mixture` combinator: each row comes from one of K components, which may be any models.
//
//   Density      p(x) = sum over k of weights_k p_k(x)
//   E-step       r_k = weights_k p_k(x) / p(x);  component k gets the row with the weight w r_k
//   Statistics   sum w, and sum w r_k for each component
//   M-step       weights_k = sum w r_k / sum w
//
// With given=, the weights differ from row to row (see weights.h). With noise=true, the last
// component is uniform (see families/uniform.h).
//
// registry.cc lists it, and node/node.h defines the weights w.
#ifndef EMFOLD_WORKER_MODEL_COMBINATORS_MIXTURE_H_
#define EMFOLD_WORKER_MODEL_COMBINATORS_MIXTURE_H_

#include "worker/model/node/family.h"

namespace emfold {

Family MixtureFamily();

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMBINATORS_MIXTURE_H_
