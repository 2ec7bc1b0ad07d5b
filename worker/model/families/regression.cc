#include "worker/model/families/regression.h"

#include "worker/model/families/gaussian.h"

namespace emfold {

Family RegressionFamily() {
  Family family = GaussianFamily();
  family.name = "regression";
  family.kind = Family::Kind::kVector;
  family.settings = {kRidgeSetting};
  family.least_columns = 2;
  family.support = "a residual whose square is finite";
  return family;
}

}  // namespace emfold
