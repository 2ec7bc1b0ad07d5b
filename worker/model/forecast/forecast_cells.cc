#include "worker/model/forecast/forecast_cells.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <vector>

#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/math/angles.h"

namespace emfold {
namespace {

// Moves each angle to within half a circle of the mean direction, and returns that.
double CentreAngles(const v1::ModelSpec& spec, const CellMean& exact, std::vector<double>& angles) {
  const double scale = RadiansPerUnit(spec);
  double sine = exact.sine;
  double cosine = exact.cosine;
  if (!IsComplete(exact)) {
    sine = cosine = 0;
    for (const double angle : angles) {
      sine += std::sin(scale * angle);
      cosine += std::cos(scale * angle);
    }
  }
  const double mean = AngleInUnits(std::atan2(sine, cosine), PeriodOf(spec));
  for (double& angle : angles)
    angle = mean + std::remainder(angle - mean, 2 * std::numbers::pi / scale);
  return mean;
}

void AddNumber(double number, std::vector<std::string>& cells) {
  cells.emplace_back(std::isfinite(number) ? FormatNumber(number) : "");
}

}  // namespace

void AddForecastLabel(const CellMean& exact, std::span<const DrawnCell> simulated,
                      std::vector<std::string>& cells) {
  std::map<absl::string_view, double> counts;
  if (!IsComplete(exact)) {
    for (const DrawnCell cell : simulated) {
      if (cell.label != nullptr) ++counts[*cell.label];
    }
  }
  const auto& weights = IsComplete(exact) ? exact.weight_of_label : counts;
  const auto likeliest =
      std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; });
  cells.emplace_back(likeliest == weights.end() ? absl::string_view() : likeliest->first);
}

void AddForecastNumbers(const Input& input, double level, const CellMean& exact,
                        std::span<const DrawnCell> simulated, std::vector<std::string>& cells) {
  std::vector<double> values;
  values.reserve(simulated.size());
  for (const DrawnCell cell : simulated) {
    const double value = cell.label == nullptr ? cell.number : ParseNumber(*cell.label);
    if (!std::isnan(value)) values.push_back(value);
  }
  const auto count = static_cast<double>(values.size());
  if (input.family->reads_angles) {
    AddNumber(CentreAngles(*input.spec, exact, values), cells);
  } else if (IsComplete(exact)) {
    AddNumber(exact.sum / exact.weight, cells);
  } else {
    AddNumber(std::accumulate(values.begin(), values.end(), 0.0) / count, cells);
  }
  const auto in_tail = static_cast<int64_t>((1 - level) / 2 * count);
  for (const int64_t rank : {in_tail, std::ssize(values) - 1 - in_tail}) {
    if (values.empty()) {
      cells.emplace_back("");
      continue;
    }
    std::ranges::nth_element(values, values.begin() + rank);
    AddNumber(values[rank], cells);
  }
}

}  // namespace emfold
