// The standard errors and intervals of a model's parameters, whichever method found them. A stage
// of the fit fills one in, and FitDriver stores it with the model.
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_PARAMETER_ERRORS_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_PARAMETER_ERRORS_H_

#include <cmath>
#include <cstdint>
#include <vector>

#include "emfold/v1/model.pb.h"
#include "worker/model/compiled/model.h"
#include "worker/model/node/manifold.h"

namespace emfold {

// Each array is laid out like the model's parameters. NaN marks a value that has no error.
struct ParameterErrors {
  std::vector<double> standard_errors;
  std::vector<double> lower;
  std::vector<double> upper;

  // All NaN.
  static ParameterErrors None(const Model& model) {
    const std::vector<double> none(model.sizes().parameters, std::nan(""));
    return {.standard_errors = none, .lower = none, .upper = none};
  }

  void Serialise(auto& archive) { archive(standard_errors, lower, upper); }
};

// The end of an interval that lies `change` from the value, to first order. It moves along the log
// of a value that has one bound, and along the log-odds of one that has two.
double EndOfInterval(double value, double change, Manifold::Bounds bounds);

// Returns the three trees. The caller sets the other fields.
v1::Uncertainty DescribeErrors(const Model& model, const ParameterErrors& errors);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_PARAMETER_ERRORS_H_
