// Decides whether a fit's weights are frequencies or sampling weights. Both kinds give the same
// parameters. They differ in how much evidence the data is, and so in the number of components that
// it supports. Sampling weights count as Kish's effective sample size, (sum w)^2 / sum w^2.
#ifndef EMFOLD_SERVER_FIT_PLAN_WEIGHT_KIND_H_
#define EMFOLD_SERVER_FIT_PLAN_WEIGHT_KIND_H_

#include <string>

#include "absl/status/status.h"
#include "emfold/v1/fit.pb.h"
#include "worker/passes/profile_pass.h"

namespace emfold {

struct WeightKind {
  // Whether the weights could be of either kind. They are then taken as frequencies, and the fit is
  // refused if its result would depend on that.
  bool is_in_doubt = false;
  // The weight that is as much evidence as one row.
  double unit_weight = 1;
  // What the criteria multiply the weights by.
  double scale = 1;
  bool is_sampling = false;
  bool is_declared = false;
};

// Unless the user declared the kind, weights with a fraction are sampling weights, and whole ones
// are frequencies.
WeightKind ClassifyWeights(v1::FitOptions::WeightKind declared, const Profile& profile);

// The error for weights in doubt. `decision` says what depends on their kind.
absl::Status AmbiguousWeightsError(const std::string& column, absl::string_view decision);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_WEIGHT_KIND_H_
