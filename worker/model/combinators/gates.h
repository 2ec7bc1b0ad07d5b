// The "gates", `optional` and `zero_inflated`. With probability g a gate yields a special value,
// and otherwise its child describes the row.
//
//   Density      g [x is the special value] + (1 - g) p_child(x)
//   Statistics   sum w, and sum w r, where r is the posterior probability that the gate yielded x
//   M-step       g = sum w r / sum w;  the child gets the weights w (1 - r)
//
// With given=, the logit of zero_inflated's g is linear in the predictors (see weights.h).
//
// registry.cc lists them, and node/node.h defines the weights w.
#ifndef EMFOLD_WORKER_MODEL_COMBINATORS_GATES_H_
#define EMFOLD_WORKER_MODEL_COMBINATORS_GATES_H_

#include "worker/model/node/family.h"

namespace emfold {

// With `missing_probability` every cell of its child is missing; otherwise the child applies.
Family OptionalFamily();

// With `zero_probability` the cell is 0; otherwise the child applies. A continuous child never
// yields exactly 0, so with one every zero comes from the gate.
Family ZeroInflatedFamily();

// Reads sum w r from a gate's statistics.
double GatedWeight(const double* statistics);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMBINATORS_GATES_H_
