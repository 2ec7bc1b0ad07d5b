#include "worker/model/uncertainty/parameter_errors.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace emfold {
namespace {

// The model itself has the columns, labels and settings.
v1::ModelSpec OnlyValues(v1::ModelSpec& described) {
  v1::ModelSpec tree;
  tree.set_family(described.family());
  *tree.mutable_parameters() = std::move(*described.mutable_parameters());
  for (v1::ModelSpec& child : *described.mutable_children())
    *tree.add_children() = OnlyValues(child);
  return tree;
}

v1::ModelSpec TreeOf(const Model& model, const std::vector<double>& values) {
  v1::ModelSpec described = model.Describe(values);
  return OnlyValues(described);
}

}  // namespace

double EndOfInterval(double value, double change, Manifold::Bounds bounds) {
  const double above = value - bounds.low;
  const double below = bounds.high - value;
  if (std::isinf(above)) return value + change;
  if (std::isinf(below)) {
    return std::min(bounds.low + (above * std::exp(change / above)),
                    std::numeric_limits<double>::max());
  }
  if (above <= 0 || below <= 0) return std::clamp(value + change, bounds.low, bounds.high);
  const double range = bounds.high - bounds.low;
  const double log_odds = std::log(above / below) + (change * range / (above * below));
  return bounds.low + (range / (1 + std::exp(-log_odds)));
}

v1::Uncertainty DescribeErrors(const Model& model, const ParameterErrors& errors) {
  v1::Uncertainty uncertainty;
  *uncertainty.mutable_standard_errors() = TreeOf(model, errors.standard_errors);
  *uncertainty.mutable_lower() = TreeOf(model, errors.lower);
  *uncertainty.mutable_upper() = TreeOf(model, errors.upper);
  return uncertainty;
}

}  // namespace emfold
