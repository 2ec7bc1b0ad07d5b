#include "worker/model/mstep/tied_units.h"

#include <algorithm>
#include <functional>
#include <span>

#include "worker/model/language/keys.h"
#include "worker/model/node/estimable.h"

namespace emfold {
namespace {

// A block among one copy's parameters.
std::span<double> Within(const Unit& unit, const ParameterBlock& block, double* own) {
  return {own + (block.offset - unit.blocks[0].offset), static_cast<size_t>(block.size)};
}

}  // namespace

bool SharesOnlyVariance(const Model& model, const UnitGroup& group) {
  const Unit& first = model.units()[group.units[0]];
  return std::ranges::any_of(group.units, [&](int index) {
    const Unit& unit = model.units()[index];
    return unit.node != first.node && !HaveSameTerms(*first.spec, *unit.spec);
  });
}

bool UpdateAndPoolVariances(const Model& model, const UnitGroup& group, Members members) {
  std::vector<std::span<double>> variances;
  std::vector<double> sums;
  double total = 0;
  bool floored = true;
  for (size_t k = 0; k < members.size(); ++k) {
    const Unit& unit = model.units()[group.units[k]];
    const Member& member = members[k];
    const bool is_at_floor = unit.node->estimable()->Update({.members = {&member, 1}});
    const ParameterBlock* block = unit.Find(ParameterRole::kSpread);
    const auto index = static_cast<int>(block - unit.blocks.data());
    if (member.held.Has(index)) continue;
    const std::span<double> own = variances.emplace_back(Within(unit, *block, member.parameters));
    const double weight = member.statistics[Node::kTotalWeight] + member.prior->Weight(index);
    sums.resize(own.size());
    for (size_t j = 0; j < own.size(); ++j) sums[j] += weight * own[j];
    total += weight;
    floored = floored && (is_at_floor || weight == 0);
  }
  if (total <= 0) return false;
  for (double& sum : sums) sum /= total;
  for (const std::span<double> own : variances) std::ranges::copy(sums, own.begin());
  return floored;
}

std::vector<double> PoolStatistics(const Unit& first, Members members) {
  const Placement& place = first.node->place();
  const ParameterBlock& means = *first.Find(ParameterRole::kPredictorMean);
  std::vector<double> sums(place.statistics.size);
  for (Member member : members) {
    std::vector<double> centred(member.centre, member.centre + place.parameters.size);
    std::ranges::copy(Within(first, means, members[0].parameters),
                      Within(first, means, centred.data()).begin());
    member.parameters = centred.data();
    std::vector<double> moved(member.statistics, member.statistics + sums.size());
    first.node->estimable()->Recentre(member, moved.data());
    std::ranges::transform(sums, moved, sums.begin(), std::plus());
  }
  return sums;
}

}  // namespace emfold
