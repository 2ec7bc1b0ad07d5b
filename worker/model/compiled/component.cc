#include "worker/model/compiled/component.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "worker/model/compiled/linear_blocks.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

// A logit that is this much lower gives a probability that rounds to 0.
constexpr double kLogitOfSwitch = 2000;

// Calls visit(shares) for the weights of a mixture, or for an hmm's initial probabilities and the
// transitions from each other state.
template <typename T, typename Visit>
void ForEachIncomingShares(Component component, std::span<T> parameters, Visit visit) {
  const int size = component.parent->node->components();
  for (const ParameterBlock& block : component.parent->blocks) {
    const std::span<T> shares = block.In(parameters);
    if (block.info.role == ParameterRole::kWeights || block.info.role == ParameterRole::kInitial)
      visit(shares);
    if (block.info.role != ParameterRole::kTransitions) continue;
    for (int64_t from = 0; from < size; ++from) {
      if (from != component.index) visit(shares.subspan(from * size, size));
    }
  }
}

bool HasSeveralComponents(const Unit& unit) {
  return unit.family->kind == Family::Kind::kChoice && unit.node->components() > 1;
}

}  // namespace

double Component::WeightWithSiblings(std::span<const double> statistics) const {
  const std::span<const double> weights = parent->ComponentWeights(statistics);
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

bool Component::IsSwitchedOff(std::span<const double> parameters) const {
  bool is_reached = parent->family->kind != Family::Kind::kChoice;
  ForEachIncomingShares(*this, parameters, [&](std::span<const double> shares) {
    is_reached = is_reached || shares[index] > 0;
  });
  return !is_reached;
}

void Component::SwitchOff(std::span<double> parameters) const {
  ForEachIncomingShares(*this, parameters, [this](std::span<double> shares) {
    shares[index] = 0;
    NormaliseRows(shares, shares.size());
  });
  const std::optional<LinearBlocks> linear = LinearBlocks::Of(*parent);
  if (!linear) return;
  for (int64_t k = index; k < linear->outputs(); k += parent->node->components())
    parameters[linear->InterceptAt(k)] -= kLogitOfSwitch;
  linear->RestoreReference(parameters);
}

bool IsFixed(const Model& model, Component component) {
  const v1::ModelSpec& parent = *component.parent->spec;
  if (component.index >= parent.children_size()) return false;
  const v1::ModelSpec& spec = parent.children(component.index);
  if (spec.fixed().empty() || !spec.children().empty()) return false;
  return std::ranges::all_of(model.units(), [&spec](const Unit& unit) {
    return unit.spec != &spec || spec.fixed_size() == std::ssize(unit.blocks);
  });
}

std::vector<Component> ListComponents(const Model& model) {
  std::vector<Component> components;
  for (const Unit& unit : model.units()) {
    for (int k = 0; HasSeveralComponents(unit) && k < unit.node->real_components(); ++k)
      components.push_back({.parent = &unit, .index = k});
  }
  return components;
}

std::vector<std::optional<Component>> EnclosingComponents(const Model& model) {
  std::vector<std::optional<Component>> of_unit(model.units().size());
  absl::flat_hash_map<const v1::ModelSpec*, std::optional<Component>> of_node;
  for (const Unit* unit : model.UnitsParentsFirst()) {
    const std::optional<Component> own = of_unit[unit - model.units().data()] = of_node[unit->spec];
    for (int k = 0; k < unit->spec->children_size(); ++k) {
      of_node[&unit->spec->children(k)] =
          HasSeveralComponents(*unit) ? Component{.parent = unit, .index = k} : own;
    }
  }
  return of_unit;
}

}  // namespace emfold
