// Quick fits of each family to the weighted values of one column in one component. ScoreFamilies
// compares them. They are closed forms, moment estimates or a few steps of EM, so they may fall a
// little short of the maximum.
#ifndef EMFOLD_SERVER_FIT_AUTO_FAMILY_FIT_H_
#define EMFOLD_SERVER_FIT_AUTO_FAMILY_FIT_H_

#include <span>

#include "server/fit/auto/auto_column.h"

namespace emfold {

struct WeightedValue {
  double value;
  // Its log, which several families need. It is not read unless the value is positive.
  double log_value;
  double weight;
};

// The weighted log-probability of the values under the fitted family. A density is weighed by the
// column's resolution, and corrected by LogMassOnLattice. The values must be distinct, in rising
// order and in the family's support, and their weights positive.
double FitFamily(ColumnFamily family, const AutoColumn& column,
                 std::span<const WeightedValue> values);

// How many free parameters the family has in each component.
int CountParameters(ColumnFamily family, const AutoColumn& column);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_FAMILY_FIT_H_
