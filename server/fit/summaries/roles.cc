#include "server/fit/summaries/roles.h"

#include <algorithm>
#include <vector>

#include "worker/model/combinators/registry.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting_names.h"

namespace emfold {
namespace {

// Returns whether the parameter is a part of the linear predictor, or describes its terms.
bool TakeLinearRole(const ParameterInfo& info, bool is_intercept, const v1::Parameter* parameter,
                    Roles& roles) {
  if (is_intercept) {
    roles.intercept = parameter;
    roles.has_reference = info.domain == Domain::kLogits;
  } else if (info.role == ParameterRole::kSlopes) {
    roles.slopes = parameter;
  } else if (info.role == ParameterRole::kPredictorMean) {
    roles.predictor_mean = parameter;
  } else if (info.role == ParameterRole::kPredictorVariance) {
    roles.predictor_variance = parameter;
  } else {
    return false;
  }
  return true;
}

void TakeOtherRole(const ParameterInfo& info, bool is_normal, const v1::Parameter* parameter,
                   Roles& roles) {
  if (info.role == ParameterRole::kTransitions || info.category_axes == 2) {
    roles.transitions = parameter;
  } else if (info.category_axes == 1) {
    roles.label_probabilities = parameter;
  } else if (info.component_axes == 1 && info.shape.size() == 1) {
    roles.weights = parameter;
    roles.weight_name = info.role == ParameterRole::kWeights ? "weight" : std::string(info.name);
  } else if (info.role == ParameterRole::kLocation) {
    roles.location = parameter;
  } else if (info.role == ParameterRole::kSpread && is_normal) {
    roles.variance = parameter;
  } else if (info.domain == Domain::kLoadings) {
    roles.loadings = parameter;
  }
}

}  // namespace

Roles RolesOf(const v1::ModelSpec& node) {
  if (node.family().empty()) return {};
  const Family& family = FamilyOf(node);
  const std::vector<ParameterInfo> infos = family.parameters(node);
  // A t family has equations too, but is normal only given its hidden scale.
  const bool is_normal =
      family.equations != nullptr &&
      std::ranges::count(infos, ParameterRole::kDegreesOfFreedom, &ParameterInfo::role) == 0;
  // A number that is imputed by its mode is a yes or a no.
  Roles roles = {.is_product = family.kind == Family::Kind::kProduct,
                 .takes_length = family.takes_length(),
                 .reads_labels = family.reads_labels || family.imputes_mode,
                 .reads_many_labels = family.reads_labels && family.has_steps()};
  for (const ParameterInfo& info : infos) {
    const v1::Parameter* parameter = FindParameter(node, info.name);
    const bool is_intercept = HasPredictors(node) && info.name == "intercept";
    if (parameter != nullptr && !info.is_summary() && !is_intercept &&
        info.role != ParameterRole::kSlopes) {
      roles.plain.push_back(parameter);
      if (info.holds_probabilities()) roles.probabilities.push_back(parameter);
    }
    if (!TakeLinearRole(info, is_intercept, parameter, roles))
      TakeOtherRole(info, is_normal, parameter, roles);
  }
  // A family of counts lists first the parameter that sets its mean.
  if (family.is_discrete && !roles.plain.empty() && roles.slopes == nullptr &&
      FindCovariate(node, Covariate::Kind::kExposure) == nullptr)
    roles.mean_count = roles.plain[0];
  if (roles.has_states()) roles.noun = "state";
  if (roles.has_topics()) roles.noun = "topic";
  return roles;
}

Link LinkOf(const v1::ModelSpec& node) {
  if (RolesOf(node).has_reference) return Link::kMultinomialLogit;
  for (const char* family : {"gaussian", "mvn", "regression", "student_t"}) {
    if (node.family() == family) return Link::kIdentity;
  }
  for (const char* family : {"bernoulli", "beta", "binomial", "zero_inflated"}) {
    if (node.family() == family) return Link::kLogit;
  }
  return Link::kLog;
}

bool IsVanishing(const Roles& roles, const v1::Parameter& parameter, int index) {
  return parameter.values(index) < kVanishing &&
         (&parameter == roles.mean_count ||
          std::ranges::find(roles.probabilities, &parameter) != roles.probabilities.end());
}

bool IsPositionalOption(const std::string& name) { return name == kCountSetting; }

int IndexForColumn(const v1::Parameter& parameter, int column) {
  return column * (parameter.shape_size() == 2 ? parameter.shape(1) + 1 : parameter.shape_size());
}

}  // namespace emfold
