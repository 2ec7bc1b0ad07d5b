#include "worker/model/factors/factor_means.h"

#include <algorithm>
#include <vector>

#include "worker/model/node/node.h"
#include "worker/model/predictors/group_system.h"

namespace emfold {
namespace {

void UpdatePlainMeans(const FactorLayout& layout, const UpdateGroup& group) {
  group.ForEachFree(layout.lines().intercept, [&](Members sharing) {
    const double weight = SumOf(sharing, Node::kTotalWeight);
    for (int j = 0; j < layout.columns() && weight > 0; ++j) {
      const double origin = sharing[0].centre[j];
      double sum = 0;
      for (const Member& member : sharing) {
        sum += layout.StatisticsIn(member.statistics).first[j][0] +
               (member.statistics[Node::kTotalWeight] * (member.centre[j] - origin));
      }
      SetAll(sharing, j, origin + (sum / weight));
    }
  });
}

std::vector<double> CentreOfPredictors(const FactorLayout& layout, const double* parameters) {
  return layout.design().CentreOf(parameters + layout.lines().means_at);
}

// How far each column's line has moved from the member's centre, by slot.
ThinMatrix ChangeOfLines(const FactorLayout& layout, const Member& member) {
  ThinMatrix change(layout.columns(), layout.design().slots());
  if (!layout.has_predictors()) {
    for (int j = 0; j < layout.columns(); ++j)
      change[j][0] = member.parameters[j] - member.centre[j];
    return change;
  }
  const std::vector<double> centre = CentreOfPredictors(layout, member.centre);
  for (int j = 0; j < layout.columns(); ++j) {
    std::ranges::copy(
        layout.design().Change(layout.lines(), j, member.centre, member.parameters, centre),
        change[j]);
  }
  return change;
}

// A change d in a column's line takes X d from its residuals, and so X'WX d from X'Wr.
ThinMatrix FirstMomentsAfter(const ThinMatrix& change, const FactorLayout& layout,
                             const double* statistics) {
  ThinMatrix first(change.rows(), change.width(), layout.StatisticsIn(statistics).first.data);
  layout.products().ForEach([&](int a, int b, int64_t position) {
    for (int j = 0; j < first.rows(); ++j) {
      first[j][a] -= statistics[position] * change[j][b];
      if (a != b) first[j][b] -= statistics[position] * change[j][a];
    }
  });
  return first;
}

void UpdateLines(const FactorLayout& layout, const UpdateGroup& group) {
  const Design& design = layout.design();
  ShareTiedValues(design, layout.lines(), group);
  std::vector<std::vector<double>> pivots;
  std::vector<std::vector<double>> sums;
  for (const Member& member : group.members) {
    double* own =
        sums.emplace_back(member.statistics, member.statistics + layout.statistic_count()).data();
    const ThinMatrix first = FirstMomentsAfter(ChangeOfLines(layout, member), layout, own);
    std::ranges::copy(first.values(), layout.StatisticsIn(own).first.data);
    pivots.push_back(PivotOf(design, layout.lines(), group, member));
    RecentrePredictors(layout, member.centre, pivots.back(), own);
  }
  std::vector<int> parameters(design.slots());
  for (int slot = 0; slot < design.slots(); ++slot)
    parameters[slot] = Design::ParameterOf(layout.lines(), slot);

  for (int j = 0; j < layout.columns(); ++j) {
    GroupSystem system(group, parameters);
    for (size_t k = 0; k < sums.size(); ++k) {
      layout.products().ForEach(
          [&](int a, int b, int64_t position) { system.AddCurvature(k, a, b, sums[k][position]); });
      for (int slot = 0; slot < design.slots(); ++slot) {
        const double typical =
            sums[k][Node::kTotalWeight] * design.ScaleOf(slot, *group.members[k].data_profile);
        if (slot > 0) system.AddCurvature(k, slot, slot, kDamping * typical);
        system.AddGradient(k, slot, layout.StatisticsIn(sums[k].data()).first[j][slot]);
      }
    }
    const GroupSystem::Changes changes = system.SolveWithRepair();
    for (size_t k = 0; k < sums.size(); ++k)
      design.Add(layout.lines(), j, changes[k].data(), pivots[k], group.members[k].parameters);
  }
}

}  // namespace

void UpdateMeans(const FactorLayout& layout, const UpdateGroup& group) {
  if (!layout.has_predictors()) {
    UpdatePlainMeans(layout, group);
    return;
  }
  layout.summary().Update(group);
  UpdateLines(layout, group);
}

// With D the change, and A and A+ the first moments before and after it, r'Wr loses A D' + D A+'.
ResidualSums SumResiduals(const FactorLayout& layout, const Member& member,
                          const ThinMatrix& probes) {
  const FactorStatistics<const double> statistics = layout.StatisticsIn(member.statistics);
  const ThinMatrix change = ChangeOfLines(layout, member);
  const ThinMatrix before(change.rows(), change.width(), statistics.first.data);
  ResidualSums sums = {
      .first = FirstMomentsAfter(change, layout, member.statistics),
      .scatter = {.weight = member.statistics[Node::kTotalWeight],
                  .squares = {statistics.squares, statistics.squares + layout.columns()},
                  .probed = {layout.columns(), layout.factors(), statistics.probed.data}}};
  for (int j = 0; j < layout.columns(); ++j)
    sums.scatter.squares[j] -= change.Dot(j, before[j]) + change.Dot(j, sums.first[j]);
  sums.scatter.probed.Add(-1, Product(before, CrossProduct(change, probes)));
  sums.scatter.probed.Add(-1, Product(change, CrossProduct(sums.first, probes)));
  return sums;
}

void RecentrePredictors(const FactorLayout& layout, const double* centre,
                        std::span<const double> to, double* statistics) {
  const std::vector<double> from = CentreOfPredictors(layout, centre);
  layout.products().Recentre(from, to, statistics);
  const Tile first = layout.StatisticsIn(statistics).first;
  for (int j = 0; j < first.lines; ++j) {
    for (size_t t = 0; t < from.size(); ++t) first[j][1 + t] -= (to[t] - from[t]) * first[j][0];
  }
}

}  // namespace emfold
