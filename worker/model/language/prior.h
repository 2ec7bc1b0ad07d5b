// The settings that pull a fit away from maximum likelihood.
//
// Each prior is conjugate, and so acts as rows that were never seen: prior_NAME gives the value of
// the parameter in those rows, and prior_NAME_weight how many there are.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_PRIOR_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_PRIOR_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/node/parameter.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// What a node accepts among its `priors`, each with its shape and domain.
struct PriorSetting {
  std::string name;
  ParameterInfo info;
  // Whether it is the value of a parameter, and not a weight.
  bool is_value = false;
};
std::vector<PriorSetting> PriorSettings(const v1::ModelSpec& spec);
std::vector<std::string> PriorNames(const v1::ModelSpec& spec);

// Null if the node does not give it.
const v1::Parameter* FindPrior(const v1::ModelSpec& spec, absl::string_view name);

absl::StatusOr<Prior> ReadPrior(const v1::ModelSpec& spec);

// The part of Estimable::Penalty that is the same for every family: weight times the divergence of
// each probability from the prior's. One that is structurally 0 or 1 is no parameter, and has none.
// A derived one is left to its node.
double PenaltyOfProbabilities(const v1::ModelSpec& spec, const double* parameters,
                              const Prior& prior);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_PRIOR_H_
