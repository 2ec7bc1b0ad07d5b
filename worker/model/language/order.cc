#include "worker/model/language/order.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "worker/model/combinators/registry.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// Clusters of equal size have weights that differ by rounding, which must not decide their order.
constexpr double kSameWeight = 1e-7;

struct Component {
  int index;
  double weight;
  // Its parameters, rounded.
  std::vector<float> values;
};

std::vector<float> RoundedValues(const v1::ModelSpec& spec) {
  std::vector<float> values;
  ForEachNode(spec, [&](const v1::ModelSpec& node) {
    for (const v1::Parameter& parameter : node.parameters()) {
      for (const double value : parameter.values())
        values.push_back(static_cast<float>(std::clamp(value, -1e38, 1e38)));
    }
  });
  return values;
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

// Along the first `axes` axes of an array.
void Permute(std::span<const int> order, int axes, std::span<double> values) {
  if (axes == 0) return;
  const std::vector<double> before(values.begin(), values.end());
  const size_t size = values.size() / order.size();
  for (size_t k = 0; k < order.size(); ++k) {
    std::copy_n(&before[order[k] * size], size, &values[k * size]);
    Permute(order, axes - 1, values.subspan(k * size, size));
  }
}

void Reorder(std::span<const double> weights, v1::ModelSpec& spec) {
  std::vector<Component> order;
  for (int k = 0; const double weight : weights.first(weights.size() - (HasNoise(spec) ? 1 : 0))) {
    order.push_back({.index = k, .weight = weight});
    if (k < spec.children_size()) order.back().values = RoundedValues(spec.children(k));
    ++k;
  }
  std::ranges::stable_sort(order, std::greater(), &Component::weight);
  // Nodes that share their parameters have to stay in one order.
  if (spec.key().empty()) BreakTies(order);
  if (HasNoise(spec)) order.push_back({.index = RealChildren(spec), .weight = weights.back()});

  std::vector<int> indices(order.size());
  std::ranges::transform(order, indices.begin(), &Component::index);
  for (int index = 0; const ParameterInfo& info : ParametersOf(spec)) {
    auto& values = *spec.mutable_parameters(index++)->mutable_values();
    PermuteComponents(info, indices, {values.mutable_data(), static_cast<size_t>(values.size())});
  }
  google::protobuf::RepeatedPtrField<v1::ModelSpec> before;
  before.Swap(spec.mutable_children());
  for (int k = 0; k < before.size(); ++k) *spec.add_children() = std::move(before[order[k].index]);
}

void OrderFrom(v1::ModelSpec& spec, std::span<const std::vector<double>>::iterator& next) {
  std::span<const double> weights = *next++;
  for (v1::ModelSpec& child : *spec.mutable_children()) OrderFrom(child, next);
  if (!spec.has_count()) return;
  spec.clear_count();
  for (int index = 0; const ParameterInfo& info : ParametersOf(spec)) {
    const v1::Parameter& parameter = spec.parameters(index++);
    if (info.role == ParameterRole::kWeights) weights = {parameter.values().data(), weights.size()};
  }
  Reorder(weights, spec);
}

}  // namespace

void PermuteComponents(const ParameterInfo& info, std::span<const int> order,
                       std::span<double> values) {
  if (values.empty()) return;
  const size_t size = values.size() / (info.role == ParameterRole::kSlopes ? info.shape[0] : 1);
  for (size_t first = 0; first < values.size(); first += size)
    Permute(order, info.component_axes, values.subspan(first, size));
  if (info.domain == Domain::kLogits) SubtractFirstLogits(values, info.width());
}

void OrderComponents(v1::ModelSpec& spec, std::span<const std::vector<double>> occupancies) {
  auto next = occupancies.begin();
  OrderFrom(spec, next);
}

}  // namespace emfold
