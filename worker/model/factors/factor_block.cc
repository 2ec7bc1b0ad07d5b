#include "worker/model/factors/factor_block.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "worker/kernels/lines.h"
#include "worker/model/factors/incomplete_row.h"
#include "worker/model/node/node.h"

namespace emfold {

FactorBlock::FactorBlock(const FactorLayout& layout, const Placement& place, const Frame& frame)
    : layout_(layout), place_(place), frame_(frame) {
  FindPatterns();
  if (patterns_.empty() && !layout.has_predictors()) return;
  design_ = std::make_unique<DesignBlock>(
      layout.design(), frame.block, place.end_input,
      frame.temporary.Lines(layout.columns(), DesignBlock::LinesNeeded(layout.design())));
  for (Pattern& pattern : patterns_) {
    if (std::ssize(pattern.missing) == layout.columns()) {
      for (const int i : pattern.rows) design_->Drop(i);
    }
    std::erase_if(pattern.rows, [this](int i) { return design_->IsDropped(i); });
  }
  std::erase_if(patterns_, [](const Pattern& pattern) { return pattern.rows.empty(); });
}

void FactorBlock::FindPatterns() {
  const Block& block = frame_.block;
  std::vector<std::vector<int>> missing;
  for (int j = 0; j < layout_.columns(); ++j) {
    if (!block.inputs[place_.first_input + j].may_be_missing) continue;
    missing.resize(block.real_rows);
    for (int i = 0; i < block.real_rows; ++i) {
      if (std::isnan(block.NumberAt(place_.first_input + j, i))) missing[i].push_back(j);
    }
  }
  std::map<std::vector<int>, std::vector<int>> rows;
  for (int i = 0; i < std::ssize(missing); ++i) {
    if (!missing[i].empty()) rows[std::move(missing[i])].push_back(i);
  }
  while (!rows.empty()) {
    auto entry = rows.extract(rows.begin());
    patterns_.push_back({.missing = std::move(entry.key()), .rows = std::move(entry.mapped())});
  }
}

void FactorBlock::Gather(int first, Tile lines) const {
  const Block& block = frame_.block;
  for (int j = 0; j < lines.lines; ++j) {
    std::copy_n(block.Numbers(place_.first_input + first + j).values, block.real_rows, lines[j]);
    std::fill(lines[j] + block.real_rows, lines[j] + block.rows, 0.0);
  }
}

template <typename Visit>
void FactorBlock::ForEachSharedPanel(Visit visit) const {
  for (int first = 0; first < layout_.columns(); first += kernels::kPanelColumns) {
    const Tile lines =
        cells().Lines(0, std::min(kernels::kPanelColumns, layout_.columns() - first));
    Gather(first, lines);
    for (int c = 0; c < place_.copies; ++c) {
      visit(c, first,
            kernels::Panel{
                .x = lines, .rows = frame_.block.rows, .centre = CoefficientsOf(c).centre + first});
    }
  }
}

kernels::Panel FactorBlock::GatherOwnCells(int copy) {
  const FactorCoefficients<const double> own = CoefficientsOf(copy);
  const Tile lines = cells();
  Gather(0, lines);
  if (layout_.has_predictors()) {
    design_->Centre(own.lines);
    design_->AddOutputs(own.lines, lines);
  }
  for (const Pattern& pattern : patterns_) {
    for (const int j : pattern.missing) {
      for (const int i : pattern.rows) lines[j][i] = own.centre[j];
    }
  }
  for (const int i : design_->dropped()) {
    for (int j = 0; j < lines.lines; ++j) lines[j][i] = own.centre[j];
  }
  return {.x = lines, .rows = frame_.block.rows, .centre = own.centre};
}

void FactorBlock::Project() {
  for (int c = 0; c < place_.copies; ++c) {
    const Tile scratch = ScratchOf(c);
    for (int k = 0; k < scratch.lines; ++k) std::fill_n(scratch[k], frame_.block.rows, 0.0);
    if (!shares_cells()) ProjectPanel(c, 0, GatherOwnCells(c));
  }
  if (shares_cells()) {
    ForEachSharedPanel(
        [this](int c, int first, const kernels::Panel& panel) { ProjectPanel(c, first, panel); });
  }
  for (int c = 0; c < place_.copies; ++c) FinishLogDensities(c);
}

void FactorBlock::ProjectPanel(int copy, int first, const kernels::Panel& panel) const {
  const FactorCoefficients<const double> own = CoefficientsOf(copy);
  kernels::AddProjections(panel, own.probes.Lines(first, panel.x.lines),
                          own.noise_precisions + first, ProjectionsOf(copy),
                          ScratchOf(copy)[layout_.factors()]);
}

// The last line of the scratch holds r' inverse(N) r until now.
void FactorBlock::FinishLogDensities(int copy) const {
  const FactorCoefficients<const double> own = CoefficientsOf(copy);
  const Tile projections = ProjectionsOf(copy);
  double* densities = ScratchOf(copy)[layout_.factors()];
  const int rows = frame_.block.rows;
  for (int k = 0; k < projections.lines; ++k) {
    for (int i = 0; i < rows; ++i) densities[i] -= projections[k][i] * projections[k][i];
  }
  const double peak = *own.peak;
  for (int i = 0; i < rows; ++i) densities[i] = peak - (densities[i] / 2);

  std::vector<double> of_row(patterns_.empty() ? 0 : projections.lines);
  for (const Pattern& pattern : patterns_) {
    const IncompleteRow incomplete(own, pattern.missing);
    for (const int i : pattern.rows) {
      for (int k = 0; k < projections.lines; ++k) of_row[k] = projections[k][i];
      densities[i] += incomplete.Condition(of_row);
      for (int k = 0; k < projections.lines; ++k) projections[k][i] = of_row[k];
    }
  }
  // A row so far out that its squares overflow has no weight, and must add no NaN to any sum.
  for (int i = 0; i < rows; ++i) {
    if (std::isfinite(densities[i])) continue;
    densities[i] = kImpossible;
    for (int k = 0; k < projections.lines; ++k) projections[k][i] = 0;
  }
  if (shares_cells()) return;
  for (const int i : design_->dropped()) densities[i] = 0;
}

double FactorBlock::ExpectedGap(int copy, int column, int row) const {
  const double* basis = CoefficientsOf(copy).basis[column];
  const Tile projections = ProjectionsOf(copy);
  double gap = 0;
  for (int k = 0; k < projections.lines; ++k) gap += basis[k] * projections[k][row];
  return gap;
}

void FactorBlock::Accumulate(ConstTile weights, const double* totals) {
  const Tile statistics = place_.statistics.In(frame_.statistics);
  for (int c = 0; c < weights.lines; ++c) {
    if (shares_cells()) {
      statistics[c][Node::kTotalWeight] += totals[c];
    } else if (totals[c] != 0) {
      AccumulateOwnCells(c, weights[c]);
    }
  }
  if (!shares_cells()) return;
  ForEachSharedPanel([&](int c, int first, const kernels::Panel& panel) {
    if (totals[c] == 0) return;
    const FactorStatistics<double> sums = layout_.StatisticsIn(statistics[c]);
    kernels::AccumulateProjected(panel, weights[c], ProjectionsOf(c),
                                 {.first = sums.first[first],
                                  .second = sums.squares + first,
                                  .products = sums.probed.Lines(first, panel.x.lines)});
  });
}

void FactorBlock::AccumulateOwnCells(int copy, const double* weights) {
  const FactorCoefficients<const double> own = CoefficientsOf(copy);
  double* statistics = place_.statistics.In(frame_.statistics)[copy];
  const FactorStatistics<double> sums = layout_.StatisticsIn(statistics);
  const kernels::Panel panel = GatherOwnCells(copy);
  std::array<double, kBlockRows> kept{};
  kernels::Multiply(weights, design_->dense()[0], panel.rows, kept.data());

  for (const Pattern& pattern : patterns_) {
    double weight = 0;
    for (const int i : pattern.rows) {
      if (kept[i] == 0) continue;
      weight += kept[i];
      for (const int j : pattern.missing) cells()[j][i] += ExpectedGap(copy, j, i);
    }
    if (weight != 0) IncompleteRow(own, pattern.missing).AddCovariance(weight, sums);
  }
  layout_.products().Accumulate(*design_, kept.data(), statistics);
  // With predictors, the first moments are among the design's sums.
  std::vector<double> unused(layout_.has_predictors() ? layout_.columns() : 0);
  kernels::AccumulateProjected(panel, kept.data(), ProjectionsOf(copy),
                               {.first = layout_.has_predictors() ? unused.data() : sums.first.data,
                                .second = sums.squares,
                                .products = sums.probed});
  if (!layout_.has_predictors()) return;
  for (int j = 0; j < layout_.columns(); ++j) kernels::Weigh(kept.data(), panel.rows, cells()[j]);
  design_->AddSums(cells(), sums.first);
  layout_.summary().Accumulate(*design_, kept.data(), statistics);
}

}  // namespace emfold
