#include "worker/model/language/order.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "worker/model/language/walk.h"

namespace emfold {
namespace {

// Clusters of equal size have weights that differ by rounding, which must not decide their order.
constexpr double kSameWeight = 1e-7;

struct Component {
  double weight;
  v1::ModelSpec spec;
  // Its parameters, rounded.
  std::vector<float> values;
};

Component Take(double weight, v1::ModelSpec& spec) {
  Component component = {.weight = weight, .spec = std::move(spec)};
  ForEachNode(component.spec, [&](const v1::ModelSpec& node) {
    for (const v1::Parameter& parameter : node.parameters()) {
      for (const double value : parameter.values()) {
        component.values.push_back(static_cast<float>(std::clamp(value, -1e38, 1e38)));
      }
    }
  });
  return component;
}

void BreakTies(std::vector<Component>& components) {
  for (auto first = components.begin(); first != components.end();) {
    const auto end = std::find_if(first, components.end(), [&](const Component& other) {
      return other.weight < first->weight * (1 - kSameWeight);
    });
    std::ranges::stable_sort(first, end, {}, &Component::values);
    first = end;
  }
}

}  // namespace

void OrderComponents(v1::ModelSpec& spec) {
  for (v1::ModelSpec& child : *spec.mutable_children()) OrderComponents(child);
  if (!spec.has_count()) return;
  spec.clear_count();
  v1::Parameter& weights = *spec.mutable_parameters(0);
  std::vector<Component> components;
  components.reserve(spec.children_size());
  for (int k = 0; k < spec.children_size(); ++k) {
    components.push_back(Take(weights.values(k), *spec.mutable_children(k)));
  }
  std::ranges::stable_sort(components, std::greater(), &Component::weight);
  // Mixtures that share their weights have to stay in one order.
  if (spec.key().empty()) BreakTies(components);
  for (int k = 0; k < spec.children_size(); ++k) {
    weights.set_values(k, components[k].weight);
    *spec.mutable_children(k) = std::move(components[k].spec);
  }
}

}  // namespace emfold
