#include "worker/model/starts/component_survey.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "worker/base/random.h"
#include "worker/model/starts/principal_cuts.h"

namespace emfold {
namespace {

// What follows the coordinates of a sampled row.
enum Extra : uint8_t { kLikeliest, kCostOfDrop, kExtras };

// A sample has kRowsPerComponent rows for each component, and at least kMinRows. It shrinks, down
// to kMinRowsPerComponent, if it would otherwise hold more than kMaxValues coordinates.
constexpr int64_t kRowsPerComponent = 64;
constexpr int64_t kMinRowsPerComponent = 8;
constexpr int64_t kMinRows = 400;
constexpr int64_t kMaxValues = int64_t{1} << 17U;

int64_t RowsToSample(int64_t rows, int components, int width) {
  return std::min(std::max<int64_t>(rows, 1),
                  std::clamp(kMaxValues / width, kMinRowsPerComponent * components,
                             std::max(kRowsPerComponent * components, kMinRows)));
}

double CostOfDrop(ConstTile posteriors, int row, int component) {
  double others = std::exp(kSmallestExponent);
  for (int k = 0; k < posteriors.lines; ++k) others += k == component ? 0 : posteriors[k][row];
  return -std::log(others) - posteriors[component][row];
}

}  // namespace

ComponentSurvey::ComponentSurvey(const Model& model, int64_t rows)
    : components_(model.root().real_components()),
      coordinates_(model),
      sample_(RowsToSample(rows, components_, coordinates_.width()), coordinates_.width() + kExtras,
              /*labels=*/0) {}

void ComponentSurvey::Offer(const Block& block, std::span<const double> weights,
                            ConstTile posteriors, double* sample) const {
  const Coordinates points = coordinates_.Of(block);
  for (int i = 0; i < block.real_rows; ++i) {
    const int likeliest = LikeliestOf(posteriors, i);
    // A row of density zero has no posteriors.
    const bool is_placed = likeliest < components_ && posteriors[likeliest][i] > 0;
    if (weights[i] == 0 || !is_placed) continue;
    const double key = weights[i] / KeyedRandom(0).For(block.key + i).Uniform();
    double* row = sample_.Offer(key, weights[i], weights[i], sample);
    if (row == nullptr) continue;
    points.CopyRow(i, row);
    row[coordinates_.width() + kLikeliest] = likeliest;
    row[coordinates_.width() + kCostOfDrop] = CostOfDrop(posteriors, i, likeliest);
  }
}

ComponentSurvey::Findings ComponentSurvey::Read(const double* sample) const {
  const std::vector<RowSample::Row> rows = sample_.Read(sample);
  std::vector<std::vector<RowSample::Row>> rows_of(components_);
  std::vector<double> costs(components_);
  for (const RowSample::Row& row : rows) {
    const double* extras = row.coordinates + coordinates_.width();
    const auto component = static_cast<int>(extras[kLikeliest]);
    rows_of[component].push_back(row);
    costs[component] += row.weight * extras[kCostOfDrop];
  }
  Findings findings = {.drops = std::vector<int>(components_)};
  std::iota(findings.drops.begin(), findings.drops.end(), 0);
  std::ranges::stable_sort(findings.drops, {}, [&costs](int k) { return costs[k]; });

  const std::vector<double> inverse_scales = InverseScales(coordinates_, rows);
  // Each cut, after its place among those of its component.
  std::vector<std::pair<int, PromisingCut>> cuts;
  for (int k = 0; k < components_; ++k) {
    for (int place = 0;
         PromisingCut & found : FindPrincipalCuts(coordinates_, inverse_scales, rows_of[k])) {
      found.cut.component = k;
      cuts.emplace_back(place++, std::move(found));
    }
  }
  std::ranges::stable_sort(
      cuts, {}, [](const auto& each) { return std::tuple(each.first, -each.second.promise); });
  for (auto& [place, found] : cuts) findings.cuts.push_back(std::move(found.cut));
  return findings;
}

}  // namespace emfold
