#include "server/fit/neighbours/neighbour.h"

#include <algorithm>
#include <cstdlib>

#include "worker/model/node/walk.h"
#include "worker/passes/neighbour_passes.h"

namespace emfold {

bool CanStartFrom(const Model& neighbour, const Model& target) {
  const v1::ModelSpec& spec = target.spec();
  // Labels tie each component to rows that the neighbour's may not have.
  if (target.root().components() == 0 || spec.children().empty() || !spec.labels().empty())
    return false;
  if (target.HasStates() && neighbour.root().components() > kMaxStatesOfNeighbour) return false;
  return neighbour.spec().family() == spec.family() &&
         std::abs(ExtraComponents(neighbour, target)) <= 1;
}

bool CanTakeOver(const Model& neighbour, const Model& target) {
  const auto tie_alike = [](const UnitGroup& a, const UnitGroup& b) {
    return a.units == b.units && (a.units.size() == 1 || a.tied == b.tied);
  };
  return !HasStartingValues(target.spec()) && SameShape(neighbour.spec(), target.spec()) &&
         neighbour.sizes().parameters == target.sizes().parameters &&
         std::ranges::equal(neighbour.groups(), target.groups(), tie_alike);
}

}  // namespace emfold
