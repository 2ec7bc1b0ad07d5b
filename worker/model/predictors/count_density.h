// CountDensity is the base class of the RowDensity of every family of counts. It adds what
// zero_truncated=true needs, which replaces p(x) by p(x) / (1 - p(0)) in each row. A family passes
// its density through TruncateIfAsked before it hands it to the Regression node.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_COUNT_DENSITY_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_COUNT_DENSITY_H_

#include <memory>

#include "emfold/v1/model.pb.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// A subclass's derived value, if it reads one, must be 0 for a cell of 0.
class CountDensity : public RowDensity {
 public:
  // log p(0), and p(x + 1) / p(x).
  virtual double LogOfZero(const Coordinates& at, double trials) const = 0;
  virtual double RatioOfNext(const Coordinates& at, double trials, double x) const = 0;
};

// Returns the density itself unless the spec says zero_truncated=true.
std::unique_ptr<RowDensity> TruncateIfAsked(const v1::ModelSpec& spec,
                                            std::unique_ptr<CountDensity> density);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_COUNT_DENSITY_H_
