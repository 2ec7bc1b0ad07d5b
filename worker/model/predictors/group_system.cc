#include "worker/model/predictors/group_system.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "worker/base/pausable_task.h"

namespace emfold {

GroupSystem::GroupSystem(const UpdateGroup& group, std::span<const int> parameters) {
  int size = 0;
  for (const Member& member : group.members) {
    std::vector<int> indices(parameters.size(), kHeld);
    for (size_t u = 0; u < parameters.size(); ++u) {
      if (parameters[u] == kHeld || member.held.Has(parameters[u])) continue;
      indices[u] = group.tied.Has(parameters[u]) && !indices_.empty() ? indices_[0][u] : size++;
    }
    indices_.push_back(std::move(indices));
  }
  gradient_.resize(size);
  diagonal_.resize(size);
}

void GroupSystem::AddGradient(size_t member, int u, double value) {
  if (const int i = indices_[member][u]; i != kHeld) gradient_[i] += value;
}

void GroupSystem::AddCurvature(size_t member, int u, int v, double value) {
  const int i = indices_[member][u];
  const int j = indices_[member][v];
  if (i == kHeld || j == kHeld || value == 0) return;
  if (i == j) diagonal_[i] += value;
  entries_.push_back({.row = std::max(i, j), .column = std::min(i, j), .value = value});
}

void GroupSystem::Limit(size_t member, int u, double limit) {
  const int i = indices_[member][u];
  if (i == kHeld) return;
  AddCurvature(member, u, u, std::max((std::abs(gradient_[i]) / limit) - diagonal_[i], 0.0));
}

std::optional<GroupSystem::Changes> GroupSystem::Solve(double shift) const {
  PausableTask::PausePoint();
  const std::optional<std::vector<double>> solution =
      SolvePositiveDefinite(entries_, gradient_, shift);
  if (!solution) return std::nullopt;
  return ByMember(*solution);
}

GroupSystem::Changes GroupSystem::SolveWithRepair() const {
  for (const double shift : {kDamping, 1e-9, 1e-6, 1e-3, 0.1, 1.0, 10.0, 1e3, 1e6}) {
    if (std::optional<Changes> changes = Solve(shift)) return *std::move(changes);
  }
  return ByMember(std::vector<double>(gradient_.size()));
}

GroupSystem::Changes GroupSystem::ByMember(std::span<const double> solution) const {
  Changes changes;
  for (const std::vector<int>& indices : indices_) {
    std::vector<double>& own = changes.emplace_back();
    for (const int i : indices) own.push_back(i == kHeld ? 0 : solution[i]);
  }
  return changes;
}

double GroupSystem::Slope(const Changes& changes) const {
  std::vector<double> solution(gradient_.size());
  for (size_t member = 0; member < changes.size(); ++member) {
    for (size_t u = 0; u < changes[member].size(); ++u) {
      if (const int i = indices_[member][u]; i != kHeld) solution[i] = changes[member][u];
    }
  }
  return std::inner_product(gradient_.begin(), gradient_.end(), solution.begin(), 0.0);
}

void ShareTiedValues(const Design& design, const LinearLayout& layout, const UpdateGroup& group) {
  for (int a = 0; a < layout.outputs; ++a) {
    for (int slot = 0; slot < design.slots(); ++slot) {
      const int64_t position = design.PositionOf(layout, a, slot);
      group.ForEachFree(Design::ParameterOf(layout, slot), [position](Members sharing) {
        SetAll(sharing, position, sharing[0].parameters[position]);
      });
    }
  }
}

std::vector<double> PivotOf(const Design& design, const LinearLayout& layout,
                            const UpdateGroup& group, const Member& member) {
  const bool is_tied = group.members.size() > 1 && group.tied.Has(layout.intercept);
  if (member.held.Has(layout.intercept) || (is_tied && !group.tied.Has(layout.coefficients)))
    return std::vector<double>(design.number_count());
  return design.CentreOf((is_tied ? group.members[0] : member).parameters + layout.means_at);
}

}  // namespace emfold
