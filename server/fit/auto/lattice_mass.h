// The probabilities h f(x) that a density f gives the multiples x of a column's step h need not add
// up to 1. The log of their sum is how much log(h f) overstates each cell's log-probability.
#ifndef EMFOLD_SERVER_FIT_AUTO_LATTICE_MASS_H_
#define EMFOLD_SERVER_FIT_AUTO_LATTICE_MASS_H_

#include "server/fit/auto/auto_column.h"

namespace emfold {

// For a normal density with its mean on a multiple. It is about 0 unless f is narrower than h.
double LogMassOnLattice(double variance, double resolution);

// For a lognormal, a gamma or a beta with the family's two parameters, over the first few dozen
// multiples. Near 0 their skew can raise the sum even if they are wide.
double LogMassNearZero(ColumnFamily::Base base, double first, double second, double resolution);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_LATTICE_MASS_H_
