#include "worker/model/mstep/widening.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "worker/model/compiled/spread.h"
#include "worker/model/math/rounding.h"
#include "worker/model/node/continuous.h"
#include "worker/model/node/predictors.h"

namespace emfold {
namespace {

// A unit above its floor is thin if it has fewer rows than this, and its variance in some direction
// is under this share of its peers'.
constexpr double kRowsOfSmallUnit = 30;
constexpr double kNarrowShare = 1e-3;

// Standard deviations, in steps between a rounded column's values. A unit that is narrower than the
// first sits on one value. It and its peers are then all widened to the second. Otherwise the peers
// might have left a hole at that value, which would make it look like a heap.
constexpr double kStepsOfOneValue = 0.5;
constexpr double kStepsOfNeighbours = 1.5;

// The units that describe the same columns in the same way, whatever their families.
class Peers {
 public:
  struct Member {
    const Unit* unit;
    double weight;
    std::vector<double> spread;
  };

  void Add(Member member) {
    sum_.resize(member.spread.size());
    for (size_t i = 0; i < sum_.size(); ++i) sum_[i] += member.weight * member.spread[i];
    weight_ += member.weight;
    members_.push_back(std::move(member));
  }
  const std::vector<Member>& members() const { return members_; }

  // The mean spread of the others. Empty if they have next to no weight.
  std::vector<double> MeanSpreadOfOthers(const Member& member) const {
    const double weight = weight_ - member.weight;
    if (weight < 1e-9 * weight_) return {};
    std::vector<double> mean(sum_.size());
    for (size_t i = 0; i < mean.size(); ++i)
      mean[i] = (sum_[i] - (member.weight * member.spread[i])) / weight;
    return mean;
  }

 private:
  std::vector<Member> members_;
  std::vector<double> sum_;
  double weight_ = 0;
};

// The columns, the size of the spread, and the family if its spread has a scale of its own.
using PeerKey = std::tuple<std::vector<absl::string_view>, size_t, absl::string_view>;

std::map<PeerKey, Peers> GroupPeers(const Model& model, std::span<const double> parameters,
                                    std::span<const double> statistics) {
  std::map<PeerKey, Peers> groups;
  for (const Unit& unit : model.units()) {
    std::vector<double> spread = SpreadOf(unit, parameters);
    const double weight = unit.Weight(statistics);
    if (spread.empty() || weight <= 0) continue;
    std::vector<absl::string_view> columns;
    for (const v1::ColumnSelector& column : unit.spec->columns())
      columns.emplace_back(column.name());
    Peers& peers = groups[{std::move(columns), spread.size(),
                           unit.node->continuous()->SpreadIsOnOwnScale() ? unit.family->name : ""}];
    peers.Add({.unit = &unit, .weight = weight, .spread = std::move(spread)});
  }
  return groups;
}

bool IsSmall(const Peers::Member& member, const DataSummary& data) {
  return member.weight < kRowsOfSmallUnit * data.unit_weight &&
         !member.unit->fixed.Overlaps(SpreadParameters(*member.unit));
}

bool IsNarrow(const Peers& peers, const Peers::Member& member) {
  const std::vector<double> usual = peers.MeanSpreadOfOthers(member);
  return !usual.empty() && IsNarrowerSomewhere(*member.unit, member.spread, kNarrowShare, usual);
}

// Also raises steps[j] to the rounding step of each column in which the unit sits on one value.
ThinUnit DescribeThinUnit(const Peers::Member& member, const DataSummary& data,
                          const double* parameters, std::span<double> steps) {
  const Unit& unit = *member.unit;
  const Continuous& continuous = *unit.node->continuous();
  const bool has_slopes = unit.Find(ParameterRole::kSlopes) != nullptr;
  const std::vector<double> variances = VariancesOf(unit, member.spread);
  bool sits_on_value = false;
  bool is_heaped = false;
  for (int j = 0; j < std::ssize(variances); ++j) {
    const ColumnSummary& column = data.inputs[unit.node->place().first_input + j];
    if (column.has_exact_levels) continue;
    const Neighbourhood around = FindNeighbourhood(column.sample, continuous.Mean(parameters, j));
    const double step = std::max(column.resolution, around.step);
    if (variances[j] >=
        std::pow(kStepsOfOneValue * step, 2) * continuous.SpreadPerVariance(parameters))
      continue;
    steps[j] = std::max(steps[j], step);
    sits_on_value = true;
    // A regression can be exact at every value of its response, so rounding does not explain it.
    is_heaped = is_heaped || around.is_heaped || has_slopes;
  }
  // A covariance that takes its shape from the others cannot flatten onto a plane.
  const bool has_own_shape =
      !unit.shares_form || CovarianceForm::Of(*unit.spec).shape == CovarianceForm::kVariable;
  const bool can_tilt = (HasCorrelations(unit) && has_own_shape) || has_slopes;
  return {.unit = &unit,
          .is_from_rounding = sits_on_value && !is_heaped,
          .dimensions = can_tilt ? CountDescribedColumns(*unit.spec) + CountTerms(*unit.spec) : 1};
}

// A small peer is widened even if it is not thin. If it shares a small group with a thin unit, it
// could not otherwise explain that unit's rows.
void Widen(const Peers& peers, const Peers::Member& member, bool is_small_or_thin,
           std::span<const double> steps, const Estimator& estimator, double* parameters) {
  const Unit& unit = *member.unit;
  const Continuous& continuous = *unit.node->continuous();
  if (is_small_or_thin) {
    std::vector<double> usual = peers.MeanSpreadOfOthers(member);
    if (usual.empty()) usual = SpreadOf(unit, estimator.pooled());
    continuous.RaiseSpread(usual, parameters);
  }
  std::vector<double> variances;
  for (const double step : steps)
    variances.push_back(std::pow(kStepsOfNeighbours * step, 2) *
                        continuous.SpreadPerVariance(parameters));
  continuous.RaiseSpread(SpreadOfVariances(unit, variances), parameters);
}

}  // namespace

Widening WidenThinUnits(const Estimator& estimator, const Estimate& estimate,
                        std::span<const double> statistics, const DataSummary& data) {
  const Model& model = estimator.model();
  std::vector<bool> is_thin(model.units().size());
  for (const int unit : estimate.floored) is_thin[unit] = true;
  const auto index_of = [&](const Peers::Member& each) { return each.unit - model.units().data(); };
  Widening widening;
  for (const auto& [key, peers] : GroupPeers(model, estimate.parameters, statistics)) {
    const Peers::Member& first = peers.members()[0];
    std::vector<double> steps(VariancesOf(*first.unit, first.spread).size());
    const size_t earlier = widening.thin.size();
    for (const Peers::Member& member : peers.members()) {
      if (IsSmall(member, data) && IsNarrow(peers, member)) is_thin[index_of(member)] = true;
      if (!is_thin[index_of(member)]) continue;
      widening.thin.push_back(DescribeThinUnit(
          member, data, member.unit->Parameters(estimate.parameters.data()), steps));
    }
    if (widening.thin.size() == earlier) continue;
    if (widening.parameters.empty()) widening.parameters = estimate.parameters;
    for (const Peers::Member& member : peers.members()) {
      Widen(peers, member, is_thin[index_of(member)] || IsSmall(member, data), steps, estimator,
            member.unit->Parameters(widening.parameters.data()));
    }
  }
  return widening;
}

}  // namespace emfold
