#include "worker/model/uncertainty/replicate_spread.h"

#include <algorithm>
#include <cmath>

#include "worker/model/math/special_functions.h"
#include "worker/model/uncertainty/label_switching.h"

namespace emfold {
namespace {

// A value is on a boundary if it lies within this many of its errors, or for a probability if the
// outcome is expected in fewer than this many rows.
constexpr double kErrorsFromBoundary = 0.1;
constexpr double kRowsAtBoundary = 0.01;

}  // namespace

ReplicateSpread::ReplicateSpread(const Distribution& fitted, double rows)
    : fitted_(fitted),
      rows_(rows),
      means_(fitted.parameters().size()),
      squares_(fitted.parameters().size()),
      is_floored_(fitted.model()->units().size()) {}

void ReplicateSpread::Add(const Estimate& refit) {
  const Model& model = *fitted_.model();
  const std::vector<double>& fit = fitted_.parameters();
  const std::vector<double> values = UndoLabelSwitching(model, fit, refit.parameters);
  ++replicates_;
  for (const ParameterBlock& block : model.blocks()) {
    for (int64_t i = block.offset; i < block.offset + block.size; ++i) {
      const double change = Difference(model.units()[block.unit], block, values[i], fit[i]);
      const double deviation = change - means_[i];
      means_[i] += deviation / replicates_;
      squares_[i] += deviation * (change - means_[i]);
    }
  }
  for (const int unit : refit.floored) is_floored_[unit] = 1;
}

bool ReplicateSpread::IsOnBoundary(const ParameterBlock& block, int64_t entry, double error) const {
  if (is_floored_[block.unit] != 0 && block.info.role == ParameterRole::kSpread) return true;
  const double value = fitted_.parameters()[block.offset + entry];
  const Manifold::Bounds bounds = block.info.manifold().BoundsOf(entry, block.info.width());
  const double distance = std::min(value - bounds.low, bounds.high - value);
  return distance < kErrorsFromBoundary * error ||
         (block.info.holds_probabilities() && distance * rows_ < kRowsAtBoundary);
}

ParameterErrors ReplicateSpread::Errors(double level) const {
  const double quantile = CentralNormalQuantile(level);
  ParameterErrors errors = ParameterErrors::None(*fitted_.model());
  for (const ParameterBlock& block : fitted_.model()->blocks()) {
    if (block.is_fixed || block.info.is_summary()) continue;
    for (int64_t entry = 0; entry < block.size; ++entry) {
      const int64_t i = block.offset + entry;
      const double error = std::sqrt(squares_[i] / (replicates_ - 1));
      // A structural value, such as the first of some logits, never moves.
      if (!std::isnormal(error) || IsOnBoundary(block, entry, error)) continue;
      const Manifold::Bounds bounds = block.info.manifold().BoundsOf(entry, block.info.width());
      errors.standard_errors[i] = error;
      errors.lower[i] = EndOfInterval(fitted_.parameters()[i], -quantile * error, bounds);
      errors.upper[i] = EndOfInterval(fitted_.parameters()[i], quantile * error, bounds);
    }
  }
  return errors;
}

}  // namespace emfold
