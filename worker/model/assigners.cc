#include "worker/model/assigners.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace emfold {
namespace {

// A component that has labelled rows takes its seed from among them.
constexpr double kChanceOfPinnedRow = 1e60;

// For each component of a random start.
constexpr double kLeadingRows = 4;

void NormaliseRow(Tile shares, int row, double total = 1) {
  double sum = 0;
  for (int k = 0; k < shares.lines; ++k) sum += shares[k][row];
  for (int k = 0; k < shares.lines; ++k) shares[k][row] *= total / sum;
}

double Closest(ConstTile closeness, int row) {
  double best = -std::numeric_limits<double>::infinity();
  for (int k = 0; k < closeness.lines; ++k) best = std::max(best, closeness[k][row]);
  return best;
}

}  // namespace

bool EvenAssigner::Assign(const Node& /*node*/, int /*copy*/, const Frame& frame,
                          const double* /*weights*/, Tile shares) {
  for (int k = 0; k < shares.lines; ++k)
    std::fill_n(shares[k], frame.block.rows, 1.0 / shares.lines);
  return true;
}

bool RandomAssigner::Assign(const Node& node, int copy, const Frame& frame,
                            const double* /*weights*/, Tile shares) {
  const KeyedRandom of_mixture = random_.For(node.place().index).For(copy);
  const double chance_to_lead =
      std::min(1.0, kLeadingRows * shares.lines / static_cast<double>(rows_[node.place().index]));
  for (int i = 0; i < frame.block.rows; ++i) {
    KeyedRandom random = of_mixture.For(frame.block.key + i);
    for (int k = 0; k < shares.lines; ++k) shares[k][i] = -std::log(random.Uniform());
    NormaliseRow(shares, i, random.Uniform() < chance_to_lead ? 1 : chance_to_lead);
  }
  return true;
}

bool PartitionAssigner::Assign(const Node& node, int copy, const Frame& frame,
                               const double* weights, Tile shares) {
  const Partition& partition = partitions_[node.place().index];
  if (partition.input < 0) return fallback_.Assign(node, copy, frame, weights, shares);
  const BoundInput& input = frame.block.inputs[partition.input];
  // A row with no cell is shared evenly.
  constexpr double kTrace = 1e-30;
  for (int k = 0; k < shares.lines; ++k) std::fill_n(shares[k], frame.block.rows, kTrace);
  for (int i = 0; i < frame.block.real_rows; ++i) {
    const Range cells = frame.block.CellsOf(partition.input, i);
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      if (input.codes != nullptr && input.CategoryOf(cell) > 0) {
        ++shares[partition.component_of_category[input.CategoryOf(cell) - 1]][i];
      } else if (input.codes == nullptr && !input.IsMissing(cell)) {
        ++shares[std::ranges::lower_bound(partition.cuts, input.numbers[cell]) -
                 partition.cuts.begin()][i];
      }
    }
    NormaliseRow(shares, i);
  }
  return true;
}

bool NearestSeedAssigner::Assign(const Node& node, int copy, const Frame& frame,
                                 const double* weights, Tile shares) {
  const bool seeks_here = search_ && node.place().depth == search_->step.depth;
  if (seeks_here && search_->step.seed >= shares.lines) return false;
  const SeedLayout::Site& site = layout_.SiteOf(node);
  const Coordinates coordinates(site, frame.block, scales_);
  const Tile closeness = shares.Lines(0, seeks_here ? search_->step.seed : shares.lines);
  coordinates.Measure(site.seeds.In(seeds_.data())[copy], closeness);
  if (seeks_here) {
    Offer(*search_, node, copy, frame, weights, coordinates, closeness);
    return false;
  }
  for (int i = 0; i < frame.block.rows; ++i) {
    // Ties are common among labels, and split the row.
    const double closest = Closest(shares, i);
    for (int k = 0; k < shares.lines; ++k) shares[k][i] = shares[k][i] == closest ? 1 : 0;
    NormaliseRow(shares, i);
  }
  return true;
}

void NearestSeedAssigner::Offer(const Search& search, const Node& node, int copy,
                                const Frame& frame, const double* weights,
                                const Coordinates& coordinates, ConstTile closeness) const {
  const KeyedRandom random = search.random.For(node.place().index).For(copy).For(search.step.seed);
  double* best = layout_.SiteOf(node).candidates.In(search.candidates.data())[copy];
  for (int i = 0; i < frame.block.real_rows; ++i) {
    const double distance = closeness.lines == 0 ? 1 : -Closest(closeness, i);
    if (weights[i] == 0 || distance == 0) continue;
    double chance = weights[i] * (search.favours_far_rows ? distance : 1);
    if (node.PinOf(frame, i) == search.step.seed) chance = weights[i] * kChanceOfPinnedRow;
    const double uniform = random.For(frame.block.key + i).Uniform();
    // -log(1 - u) is at least u, which rules nearly every row out without a logarithm.
    if (chance <= best[0] * uniform) continue;
    const double key = chance / -std::log1p(-uniform);
    if (key <= best[0]) continue;
    best[0] = key;
    coordinates.CopyRow(i, best + 1);
  }
}

}  // namespace emfold
