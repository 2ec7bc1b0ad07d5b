#include "worker/model/assigners.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "worker/kernels/centred.h"

namespace emfold {
namespace {

// The mean squared distance between two cells of a standardised column.
constexpr double kCostOfOtherLabel = 2;

void Fill(Tile tile, int rows, double value) {
  for (int k = 0; k < tile.lines; ++k) std::fill_n(tile[k], rows, value);
}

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

void ChargeOtherLabels(const uint32_t* codes, int rows, ConstTile seeds, Tile closeness) {
  for (int k = 0; k < closeness.lines; ++k) {
    const auto seed = static_cast<uint32_t>(seeds[k][0]);
    for (int i = 0; i < rows && seed != kMissingCode; ++i) {
      closeness[k][i] -= codes[i] != seed && codes[i] != kMissingCode ? kCostOfOtherLabel : 0;
    }
  }
}

}  // namespace

bool EvenAssigner::Assign(const Node& /*node*/, int /*copy*/, const Block& block,
                          const double* /*weights*/, Tile shares) {
  Fill(shares, block.rows, 1.0 / shares.lines);
  return true;
}

bool RandomAssigner::Assign(const Node& node, int copy, const Block& block,
                            const double* /*weights*/, Tile shares) {
  const KeyedRandom of_mixture = random_.For(node.place().index).For(copy);
  const double chance_to_lead =
      std::min(1.0, kLeadingRows * shares.lines / static_cast<double>(rows_));
  for (int i = 0; i < block.rows; ++i) {
    KeyedRandom random = of_mixture.For(block.first_row + i);
    for (int k = 0; k < shares.lines; ++k) shares[k][i] = -std::log(random.Uniform());
    NormaliseRow(shares, i, random.Uniform() < chance_to_lead ? 1 : chance_to_lead);
  }
  return true;
}

bool NearestSeedAssigner::Assign(const Node& node, int copy, const Block& block,
                                 const double* weights, Tile shares) {
  const SeedLayout::Site& site = layout_.SiteOf(node);
  if (search_ && node.place().depth == search_->step.depth) {
    if (search_->step.seed < shares.lines) {
      const Tile closeness = shares.Lines(0, search_->step.seed);
      Measure(site, copy, block, closeness);
      Offer(*search_, node, copy, block, weights, closeness);
    }
    return false;
  }
  Measure(site, copy, block, shares);
  for (int i = 0; i < block.rows; ++i) {
    // Ties are common among labels, and split the row.
    const double closest = Closest(shares, i);
    for (int k = 0; k < shares.lines; ++k) shares[k][i] = shares[k][i] == closest ? 1 : 0;
    NormaliseRow(shares, i);
  }
  return true;
}

void NearestSeedAssigner::Measure(const SeedLayout::Site& site, int copy, const Block& block,
                                  Tile closeness) const {
  Fill(closeness, block.rows, 0);
  ConstTile seeds = {.data = site.seeds.In(seeds_.data())[copy],
                     .lines = closeness.lines,
                     .stride = std::ssize(site.inputs)};
  std::vector<double> values(static_cast<size_t>(closeness.lines) * kernels::kParabolaSize);
  const Tile parabolas = {
      .data = values.data(), .lines = closeness.lines, .stride = kernels::kParabolaSize};
  for (const int input : site.inputs) {
    if (block.inputs[input].codes != nullptr) {
      ChargeOtherLabels(block.Codes(input), block.rows, seeds, closeness);
    } else {
      for (int k = 0; k < closeness.lines; ++k) {
        parabolas[k][kernels::kCentre] = seeds[k][0];
        parabolas[k][kernels::kCurvature] = -1 / scales_.variances[input];
      }
      kernels::AddParabolas(block.Numbers(input), parabolas, closeness);
    }
    seeds = seeds.Skip(1);
  }
}

void NearestSeedAssigner::Offer(const Search& search, const Node& node, int copy,
                                const Block& block, const double* weights,
                                ConstTile closeness) const {
  const SeedLayout::Site& site = layout_.SiteOf(node);
  const KeyedRandom random = search.random.For(node.place().index).For(copy).For(search.step.seed);
  double* best = site.candidates.In(search.candidates.data())[copy];
  for (int i = 0; i < block.real_rows; ++i) {
    const double distance = closeness.lines == 0 ? 1 : -Closest(closeness, i);
    if (weights[i] == 0 || distance == 0) continue;
    const double chance = weights[i] * (search.favours_far_rows ? distance : 1);
    const double uniform = random.For(block.first_row + i).Uniform();
    // -log(1 - u) is at least u, which rules nearly every row out without a logarithm.
    if (chance <= best[0] * uniform) continue;
    const double key = chance / -std::log1p(-uniform);
    if (key <= best[0]) continue;
    best[0] = key;
    for (int j = 0; const int input : site.inputs) best[++j] = CellOf(block, input, i);
  }
}

double NearestSeedAssigner::CellOf(const Block& block, int input, int row) const {
  if (block.inputs[input].codes != nullptr) return block.Codes(input)[row];
  const double number = block.Numbers(input).values[row];
  return std::isnan(number) ? scales_.means[input] : number;
}

}  // namespace emfold
