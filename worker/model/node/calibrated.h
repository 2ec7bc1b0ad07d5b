// Calibrated is the role of an Estimable node whose M-step must know more about the whole data than
// each column's mean and variance. A full covariance, for example, must know whether the columns
// are collinear.
//
// Before any start, the Estimator fits one copy to all the rows, pooled. It repeats that pass while
// Refine returns true, and then calls Survey once.
#ifndef EMFOLD_WORKER_MODEL_NODE_CALIBRATED_H_
#define EMFOLD_WORKER_MODEL_NODE_CALIBRATED_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "worker/model/node/update_group.h"

namespace emfold {

class Calibrated {
 public:
  virtual ~Calibrated() = default;

  // Takes the statistics of the first of those passes. Returns an error if the data cannot
  // determine the parameters. An online update does not call it, because a batch may be small.
  virtual absl::Status CheckData(const Member& /*pooled*/) const { return absl::OkStatus(); }

  // Improves `pooled.parameters` from the statistics of all the rows, and may correct the variances
  // in `data_profile`. Returns whether the parameters moved enough to need another pass.
  virtual bool Refine(const Member& pooled, DataProfile& data_profile) const = 0;

  // Returns the values that Update will find in DataProfile::survey; each family chooses their
  // meaning. `pooled` has the statistics of all the rows under the last guess. May add warnings
  // about the data.
  virtual std::vector<double> Survey(const Member& pooled,
                                     std::vector<std::string>& warnings) const = 0;

  // Warnings about a copy of the finished fit, whose statistics were taken under its parameters.
  virtual std::vector<std::string> Warnings(const Member& /*fitted*/) const { return {}; }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_CALIBRATED_H_
