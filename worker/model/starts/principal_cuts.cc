#include "worker/model/starts/principal_cuts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

namespace emfold {
namespace {

using Rows = std::span<const RowSample::Row>;

constexpr int kMaxAxes = 3;
constexpr int kPowerIterations = 10;
// In standardised units: an axis with less variance than this is rounding error.
constexpr double kMinVariance = 1e-12;
// Halves of equal values would otherwise gain without bound.
constexpr double kMinShareWithin = 0.05;
// log(1 / (1 - 2 / pi)) / 2 - log(2), less a little so that larger components go first.
constexpr double kGainOfNormal = -0.187 - 0.05;

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void AddMultiple(double factor, std::span<const double> from, std::span<double> to) {
  for (size_t j = 0; j < to.size(); ++j) to[j] += factor * from[j];
}

double WeightOf(Rows rows) {
  double weight = 0;
  for (const RowSample::Row& row : rows) weight += row.weight;
  return weight;
}

// The mean of an axis's numbers, or its commonest label.
double CentreOf(const RootCoordinates& coordinates, int axis, Rows rows) {
  if (coordinates.has_labels(axis)) {
    std::map<double, double> weights;
    for (const auto& [weight, point] : rows) weights[point[axis]] += weight;
    return std::ranges::max_element(weights, {}, &decltype(weights)::value_type::second)->first;
  }
  double sum = 0;
  double total = 0;
  for (const auto& [weight, point] : rows) {
    if (std::isnan(point[axis])) continue;
    sum += weight * point[axis];
    total += weight;
  }
  return total > 0 ? sum / total : 0;
}

// The rows as scaled offsets, less their means.
class Cloud {
 public:
  Cloud(const RootCoordinates& coordinates, std::span<const double> inverse_scales, Rows rows)
      : rows_(rows),
        weight_(WeightOf(rows)),
        means_(coordinates.width()),
        values_(rows.size() * means_.size()) {
    for (int j = 0; j < coordinates.width(); ++j) {
      const double centre = centres_.emplace_back(CentreOf(coordinates, j, rows));
      for (size_t i = 0; i < rows.size(); ++i) {
        Point(i)[j] = inverse_scales[j] * coordinates.Offset(j, rows[i].coordinates[j], centre);
        means_[j] += rows[i].weight / weight_ * Point(i)[j];
      }
    }
    for (size_t i = 0; i < rows.size(); ++i) AddMultiple(-1, means_, Point(i));
  }

  const std::vector<double>& centres() const { return centres_; }
  const std::vector<double>& means() const { return means_; }

  std::vector<double> Variances() {
    std::vector<double> variances(means_.size());
    for (size_t i = 0; i < rows_.size(); ++i) {
      for (size_t j = 0; const double value : Point(i))
        variances[j++] += rows_[i].weight / weight_ * value * value;
    }
    return variances;
  }

  // A unit vector, by power iteration from the furthest point. Absent if the points coincide.
  std::optional<std::vector<double>> PrincipalAxis() {
    size_t furthest = 0;
    for (size_t i = 1; i < rows_.size(); ++i) {
      if (Dot(Point(i), Point(i)) > Dot(Point(furthest), Point(furthest))) furthest = i;
    }
    if (Dot(Point(furthest), Point(furthest)) < kMinVariance) return std::nullopt;
    std::vector<double> axis(Point(furthest).begin(), Point(furthest).end());
    for (int iteration = 0; iteration < kPowerIterations; ++iteration) {
      std::vector<double> next(axis.size());
      for (size_t i = 0; i < rows_.size(); ++i)
        AddMultiple(rows_[i].weight / weight_ * Dot(Point(i), axis), Point(i), next);
      const double length = std::sqrt(Dot(next, next));
      if (!std::isnormal(length)) return std::nullopt;
      std::ranges::transform(next, axis.begin(), [length](double value) { return value / length; });
    }
    return axis;
  }

  // Flattens the cloud along a unit vector. Returns each point's height on it, and its share of the
  // weight.
  std::vector<std::pair<double, double>> ProjectOut(std::span<const double> axis) {
    std::vector<std::pair<double, double>> heights;
    heights.reserve(rows_.size());
    for (size_t i = 0; i < rows_.size(); ++i) {
      heights.emplace_back(Dot(Point(i), axis), rows_[i].weight / weight_);
      AddMultiple(-heights.back().first, axis, Point(i));
    }
    return heights;
  }

 private:
  std::span<double> Point(size_t row) {
    return std::span(values_).subspan(row * means_.size(), means_.size());
  }

  Rows rows_;
  double weight_;
  std::vector<double> centres_;
  std::vector<double> means_;
  std::vector<double> values_;
};

struct Threshold {
  double height;
  double gain;
};

// The heights have a mean of 0. Each half gets at least two points.
std::optional<Threshold> FindThreshold(std::vector<std::pair<double, double>> heights) {
  std::ranges::sort(heights);
  double variance = 0;
  for (const auto& [height, share] : heights) variance += share * height * height;
  std::optional<Threshold> best;
  double most_between = kMinVariance;
  double below = 0;
  double sum_below = 0;
  for (size_t i = 0; i + 2 < heights.size(); ++i) {
    const auto [height, share] = heights[i];
    below += share;
    sum_below += share * height;
    if (i == 0 || below >= 1 || height == heights[i + 1].first) continue;
    const double between = sum_below * sum_below / (below * (1 - below));
    if (between <= most_between) continue;
    most_between = between;
    const double within = std::max(1 - (between / variance), kMinShareWithin);
    best = {.height = std::midpoint(height, heights[i + 1].first),
            .gain = (-std::log(within) / 2) + (below * std::log(below)) +
                    ((1 - below) * std::log1p(-below))};
  }
  return best;
}

}  // namespace

std::vector<double> InverseScales(const RootCoordinates& coordinates, Rows rows) {
  std::vector<double> scales(coordinates.width(), 1);
  if (rows.empty()) return scales;
  std::ranges::transform(
      Cloud(coordinates, scales, rows).Variances(), scales.begin(),
      [](double variance) { return std::isnormal(variance) ? 1 / std::sqrt(variance) : 0; });
  return scales;
}

std::vector<PromisingCut> FindPrincipalCuts(const RootCoordinates& coordinates,
                                            std::span<const double> inverse_scales, Rows rows) {
  if (rows.empty()) return {};
  Cloud cloud(coordinates, inverse_scales, rows);
  std::vector<PromisingCut> cuts;
  for (int count = 0; count < kMaxAxes; ++count) {
    std::optional<std::vector<double>> axis = cloud.PrincipalAxis();
    if (!axis) break;
    const std::optional<Threshold> threshold = FindThreshold(cloud.ProjectOut(*axis));
    if (!threshold) continue;
    const double height = threshold->height + Dot(*axis, cloud.means());
    std::ranges::transform(*axis, inverse_scales, axis->begin(), std::multiplies());
    cuts.push_back(
        {.cut = {.centres = cloud.centres(), .slopes = *std::move(axis), .threshold = height},
         .promise = WeightOf(rows) * (threshold->gain - kGainOfNormal)});
  }
  std::ranges::stable_sort(cuts, std::greater(), &PromisingCut::promise);
  return cuts;
}

}  // namespace emfold
