#include "worker/model/uncertainty/delta_method.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "worker/base/pausable_task.h"
#include "worker/model/math/special_functions.h"

namespace emfold {
namespace {

// A value depends on a coordinate if a change of its scale moves the value by this many errors.
constexpr double kErrorsOfDependence = 0.1;

class DeltaMethod {
 public:
  DeltaMethod(const MinimalCoordinates& coordinates, std::span<const double> point,
              const Information& information, const SquareMatrix* score_products)
      : coordinates_(coordinates),
        point_(point),
        parameters_(coordinates.ParametersAt(point)),
        information_(information),
        score_products_(score_products) {}

  // 0 for a value that is held, and nothing for one that is not identified.
  std::optional<double> ErrorAt(int64_t position) const {
    if (IsOnBoundary(position)) return 0.0;
    std::vector<double> unit(parameters_.size());
    unit[position] = 1;
    const std::vector<double> derivative = coordinates_.GradientAt(point_, parameters_, unit);
    if (information_.IsAlongFlatDirection(derivative)) return std::nullopt;
    const double error = std::sqrt(std::max(VarianceOf(derivative), 0.0));
    for (int j = 0; j < coordinates_.size(); ++j) {
      if (information_.status(j) == Information::Status::kUninformed &&
          std::abs(derivative[j]) * coordinates_[j].scale > kErrorsOfDependence * error)
        return std::nullopt;
    }
    return error;
  }

 private:
  bool IsOnBoundary(int64_t position) const {
    for (int j = 0; j < coordinates_.size(); ++j) {
      if (coordinates_[j].position == position)
        return information_.status(j) == Information::Status::kOnBoundary;
    }
    return false;
  }

  double VarianceOf(const std::vector<double>& derivative) const {
    const std::vector<double> solved = information_.Solve(derivative);
    if (score_products_ == nullptr) return Dot(derivative, solved);
    double variance = 0;
    for (int j = 0; j < coordinates_.size(); ++j)
      variance += solved[j] * Dot({(*score_products_)[j], solved.size()}, solved);
    return variance;
  }

  const MinimalCoordinates& coordinates_;
  std::span<const double> point_;
  std::vector<double> parameters_;
  const Information& information_;
  const SquareMatrix* score_products_;
};

}  // namespace

DeltaMethodResult ApplyDeltaMethod(const MinimalCoordinates& coordinates,
                                   std::span<const double> point, const Information& information,
                                   const SquareMatrix* score_products, double level) {
  const DeltaMethod method(coordinates, point, information, score_products);
  const double quantile = CentralNormalQuantile(level);
  DeltaMethodResult result = {.errors = ParameterErrors::None(coordinates.model())};
  for (const MinimalCoordinates::FreeBlock& each : coordinates.blocks()) {
    const ParameterInfo& info = each.block->info;
    std::vector<const ParameterBlock*> copies = each.tied;
    copies.push_back(each.block);
    for (int64_t entry = 0; entry < each.block->size; ++entry) {
      PausableTask::PausePoint();
      const double value = coordinates.estimate()[each.block->offset + entry];
      if (info.holds_probabilities() && value < Manifold::kNegligibleProbability) continue;
      const std::optional<double> error = method.ErrorAt(each.block->offset + entry);
      if (!error) result.unidentified.push_back(each.block->offset + entry);
      if (!error || *error == 0) continue;
      const Manifold::Bounds bounds = info.manifold().BoundsOf(entry, info.width());
      for (const ParameterBlock* copy : copies) {
        const int64_t position = copy->offset + entry;
        result.errors.standard_errors[position] = *error;
        result.errors.lower[position] = EndOfInterval(value, -quantile * *error, bounds);
        result.errors.upper[position] = EndOfInterval(value, quantile * *error, bounds);
      }
    }
  }
  return result;
}

}  // namespace emfold
