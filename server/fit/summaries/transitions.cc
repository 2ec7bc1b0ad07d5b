#include "server/fit/summaries/transitions.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/spec.h"
#include "proto/cpp/support/text.h"
#include "server/fit/summaries/roles.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/prior.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting_names.h"

namespace emfold {
namespace {

// A state's posteriors are never exactly 0, so a threshold is needed. Weights may be of any size,
// so a row's count must be small both as a number of steps and as a share of its chain's steps.
constexpr double kNegligibleSteps = 0.01;
constexpr double kNegligibleShare = 1e-4;

void ListNodes(const v1::ModelSpec& node, std::vector<const v1::ModelSpec*>& nodes) {
  nodes.push_back(&node);
  for (const v1::ModelSpec& child : node.children()) ListNodes(child, nodes);
}

// Null if the node has no transitions, or if they are fixed, have a prior or follow predictors.
const v1::Parameter* FreeTransitions(const v1::ModelSpec& node) {
  const v1::Parameter* transitions = RolesOf(node).transitions;
  if (transitions == nullptr || HasPredictors(node) || IsFixed(node, transitions->name()) ||
      FindPrior(node, kPseudoCountSetting) != nullptr)
    return nullptr;
  const auto is_their_prior = [&](const PriorSetting& setting) {
    return setting.is_value && setting.info.name == transitions->name() &&
           FindPrior(node, setting.name) != nullptr;
  };
  return std::ranges::any_of(PriorSettings(node), is_their_prior) ? nullptr : transitions;
}

// A chain's statistics end with an expected count for each value of its parameters, in their order.
// Returns the counts of one parameter, or nothing if the statistics are too few.
std::span<const double> CountsOf(const v1::ModelSpec& chain, const std::string& parameter,
                                 std::span<const double> statistics) {
  const std::vector<ParameterInfo> infos = ParametersOf(chain);
  const auto own = std::ranges::find(infos, parameter, &ParameterInfo::name);
  int64_t from_end = 0;
  for (auto info = own; info != infos.end(); ++info) from_end += info->size();
  if (from_end > std::ssize(statistics)) return {};
  return statistics.last(from_end).first(own->size());
}

}  // namespace

UnestimatedRows FindUnestimatedRows(const v1::ModelSpec& fitted, const NodeStatistics& statistics) {
  std::vector<const v1::ModelSpec*> nodes;
  ListNodes(fitted, nodes);
  if (nodes.size() != statistics.size()) return {};
  // Nodes that share their transitions count their steps together, under the first of them.
  std::map<std::string, const v1::ModelSpec*> first_with_key;
  std::map<const v1::ModelSpec*, const v1::ModelSpec*> owners;
  std::map<const v1::ModelSpec*, std::vector<double>> departures;
  for (size_t n = 0; n < nodes.size(); ++n) {
    const v1::ModelSpec* node = nodes[n];
    const v1::Parameter* transitions = FreeTransitions(*node);
    if (transitions == nullptr) continue;
    const int64_t size = transitions->shape(0);
    const std::span<const double> counts = CountsOf(*node, transitions->name(), statistics[n]);
    if (size < 2 || counts.empty()) continue;
    owners[node] = IsTied(*node, transitions->name())
                       ? first_with_key.try_emplace(node->key(), node).first->second
                       : node;
    std::vector<double>& sums = departures[owners[node]];
    sums.resize(size);
    auto row = counts.begin();
    for (double& sum : sums) {
      sum = std::accumulate(row, row + size, sum);
      row += size;
    }
  }
  UnestimatedRows rows;
  for (const auto& [node, owner] : owners) {
    const std::vector<double>& sums = departures[owner];
    const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
    for (int from = 0; from < std::ssize(sums); ++from) {
      if (sums[from] <= std::min(kNegligibleSteps, kNegligibleShare * total))
        rows[node].push_back(from);
    }
  }
  return rows;
}

std::optional<std::string> WarnOfUnestimatedRows(const v1::ModelSpec& fitted,
                                                 const NodeStatistics& statistics) {
  const UnestimatedRows rows = FindUnestimatedRows(fitted, statistics);
  if (rows.empty()) return std::nullopt;
  std::vector<const v1::ModelSpec*> nodes;
  ListNodes(fitted, nodes);
  const v1::ModelSpec& node =
      **std::ranges::find_if(nodes, [&rows](const auto* each) { return rows.contains(each); });
  const int from = rows.at(&node)[0];
  int64_t others = -1;
  for (const auto& [each, own] : rows) others += std::ssize(own);
  return absl::StrCat(
      "no step follows ",
      node.categories().empty() ? absl::StrCat("state ", from) : Quoted(node.categories(from)),
      " in ", &node == &fitted ? "the " : "one ", node.family(), " of ", Quoted(FirstColumn(node)),
      ", so its row of transitions is not estimated",
      others > 0 ? absl::StrCat("; `emfold show` marks it and ", Counted(others, "other")) : "");
}

}  // namespace emfold
