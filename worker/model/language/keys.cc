#include "worker/model/language/keys.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/spec.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting.h"
#include "worker/model/node/walk.h"
#include "worker/model/predictors/normal_regression.h"

namespace emfold {
namespace {

using Nodes = std::vector<v1::ModelSpec*>;

bool SameLevels(const Covariate& one, const Covariate& other) {
  if (one.kind != other.kind || (one.levels == nullptr) != (other.levels == nullptr)) return false;
  return one.levels == nullptr || std::ranges::equal(*one.levels, *other.levels);
}

// The variance of a normal node that shares nothing else, and whose estimate of it is one mean
// square over all its rows. An mvn of another form counts the cells of each column apart.
std::optional<ParameterInfo> SharedVariance(const v1::ModelSpec& node) {
  constexpr std::array kNormal = {"gaussian", "regression", "lognormal", "mvn"};
  if (std::ranges::count(kNormal, node.family()) == 0) return std::nullopt;
  for (const ParameterInfo& info : ParametersOf(node)) {
    if (info.role != ParameterRole::kSpread) continue;
    const bool is_mean_square =
        HasCovariates(node) ? IsNormalRegression(node)
                            : node.columns_size() == 1 || info.domain == Domain::kCovariance;
    if (is_mean_square && node.tie_size() == 1 && node.tie(0) == info.name) return info;
  }
  return std::nullopt;
}

absl::Status CheckShareVariance(const v1::ModelSpec& first, const v1::ModelSpec& other) {
  const std::optional<ParameterInfo> of_first = SharedVariance(first);
  const std::optional<ParameterInfo> of_other = SharedVariance(other);
  if (of_first && of_other && of_first->name == of_other->name &&
      of_first->shape == of_other->shape &&
      CountDescribedColumns(first) == CountDescribedColumns(other))
    return absl::OkStatus();
  return BadInput(Summarise(first), " and ", Summarise(other),
                  " cannot share parameters; they need the same family and size, as many "
                  "predictors with the same levels, and both or neither of exposure=, trials=COL "
                  "and censored=. With other predictors, normal nodes can tie just their variance");
}

absl::Status CheckAlike(const v1::ModelSpec& first, const v1::ModelSpec& other) {
  if ((HasCovariates(first) || HasCovariates(other)) && !HaveSameTerms(first, other))
    return CheckShareVariance(first, other);
  const std::vector<ParameterInfo> parameters = FamilyOf(first).parameters(first);
  const bool alike = first.family() == other.family() &&
                     first.children_size() == other.children_size() &&
                     std::ranges::equal(first.categories(), other.categories()) &&
                     std::ranges::equal(parameters, FamilyOf(other).parameters(other), {},
                                        &ParameterInfo::shape, &ParameterInfo::shape);
  if (!alike) {
    return BadInput(Summarise(first), " and ", Summarise(other),
                    " cannot share parameters; they need the same family, size and categories");
  }
  for (const Setting& setting : AllSettings()) {
    if (setting.must_match_to_share &&
        SettingOrDefault(first, setting.name) != SettingOrDefault(other, setting.name)) {
      return BadInput(Summarise(first), " and ", Summarise(other),
                      " cannot share parameters; give them the same ", setting.name, "=");
    }
  }
  for (const ParameterInfo& info : parameters) {
    if (IsTied(first, info.name) != IsTied(other, info.name)) {
      return BadInput(Summarise(first), " and ", Summarise(other), " disagree on whether ",
                      info.name, " is shared; give them the same tie");
    }
  }
  return absl::OkStatus();
}

absl::Status ShareValue(const Nodes& nodes, absl::string_view name) {
  const v1::Parameter* value = nullptr;
  bool fixed = false;
  for (const v1::ModelSpec* node : nodes) {
    fixed = fixed || IsFixed(*node, name);
    const v1::Parameter* own = FindParameter(*node, name);
    if (own == nullptr) continue;
    if (value != nullptr && !std::ranges::equal(own->values(), value->values())) {
      return BadInput(Summarise(*node), ": ", name,
                      " is shared, but has different starting values; give it one");
    }
    value = own;
  }
  for (v1::ModelSpec* node : nodes) {
    if (value != nullptr && FindParameter(*node, name) == nullptr) *node->add_parameters() = *value;
    if (fixed && !IsFixed(*node, name)) node->add_fixed(std::string(name));
  }
  return absl::OkStatus();
}

absl::Status Reconcile(const Nodes& nodes) {
  const v1::ModelSpec& first = *nodes[0];
  for (const v1::ModelSpec* node : nodes) EMFOLD_RETURN_IF_ERROR(CheckAlike(first, *node));
  // Nodes that share their parameters are reordered together, or not at all.
  if (!std::ranges::all_of(nodes, &v1::ModelSpec::has_count)) {
    for (v1::ModelSpec* node : nodes) node->clear_count();
  }
  const std::vector<ParameterInfo> parameters = FamilyOf(first).parameters(first);
  const auto is_tied = [&](const ParameterInfo& info) { return IsTied(first, info.name); };
  const bool ties_all = std::ranges::all_of(
      parameters, [&](const ParameterInfo& info) { return info.is_summary() || is_tied(info); });
  for (const ParameterInfo& info : parameters) {
    // A summary describes the node's own rows, so its values may differ.
    if (!is_tied(info) || info.is_summary()) continue;
    if (!info.ties_alone && !ties_all) {
      return BadInput(Summarise(first), ": ", info.name,
                      " can be tied only together with the other parameters");
    }
    EMFOLD_RETURN_IF_ERROR(ShareValue(nodes, info.name));
  }
  return absl::OkStatus();
}

}  // namespace

bool HaveSameTerms(const v1::ModelSpec& one, const v1::ModelSpec& other) {
  return one.family() == other.family() &&
         std::ranges::equal(CovariatesOf(one), CovariatesOf(other), SameLevels);
}

absl::Status ReconcileKeys(v1::ModelSpec& spec) {
  std::map<std::string, Nodes> nodes_of_key;
  ForEachNode(spec, [&](v1::ModelSpec& node) {
    if (!node.key().empty()) nodes_of_key[node.key()].push_back(&node);
  });
  for (const auto& [key, nodes] : nodes_of_key) EMFOLD_RETURN_IF_ERROR(Reconcile(nodes));
  return absl::OkStatus();
}

}  // namespace emfold
