// The `student_t` and `multivariate_t` families, for data with heavy tails or outliers. The degrees
// of freedom, df, are estimated. With S the scatter matrix, p the number of observed cells,
// d = x - location and D = d' inverse(S) d:
//
//   Density      proportional to (1 + D / df)^(-(df + p) / 2) / sqrt(det(S))
//   Statistics   sum w,  sum w u,  sum w u d,  sum w u d d',  with u = (df + p) / (df + D),
//                and some sums for df
//   M-step       that of EllipticalNode for the location and S; student_t.cc explains df's
//
// See Peel and McLachlan, "Robust mixture modelling using the t distribution", 2000.
//
// combinators/registry.cc lists it, and node/node.h defines the weights w.
#ifndef EMFOLD_WORKER_MODEL_FAMILIES_STUDENT_T_H_
#define EMFOLD_WORKER_MODEL_FAMILIES_STUDENT_T_H_

#include "worker/model/node/family.h"

namespace emfold {

// For one column. `scale` is a width, so S is its square.
Family StudentTFamily();

// For several columns. `scale` is S, which tends to the covariance as df grows. It takes mvn's
// forms.
Family MultivariateTFamily();

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_STUDENT_T_H_
