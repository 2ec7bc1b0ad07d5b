#include "worker/model/starts/assigners.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace emfold {
namespace {

// The expected number of rows, for each component, that get their full weight in a random start.
constexpr double kFullWeightRows = 4;

void NormaliseRow(Tile shares, int row, double total = 1) {
  double sum = 0;
  for (int k = 0; k < shares.lines; ++k) sum += shares[k][row];
  for (int k = 0; k < shares.lines; ++k) shares[k][row] *= total / sum;
}

// For each row of a block, its first nearest seed and how close that is.
struct Nearest {
  std::array<int, kBlockRows> seeds = {};
  std::array<double, kBlockRows> closeness;

  Nearest(ConstTile of_seeds, int rows) {
    closeness.fill(-HUGE_VAL);
    for (int k = 0; k < of_seeds.lines; ++k) {
      for (int i = 0; i < rows; ++i) {
        seeds[i] = of_seeds[k][i] > closeness[i] ? k : seeds[i];
        closeness[i] = std::max(closeness[i], of_seeds[k][i]);
      }
    }
  }
};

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
  const double chance_of_full_weight = std::min(
      1.0, kFullWeightRows * shares.lines / static_cast<double>(rows_[node.place().index]));
  for (int i = 0; i < frame.block.rows; ++i) {
    KeyedRandom random = of_mixture.For(frame.block.key + i);
    for (int k = 0; k < shares.lines; ++k) shares[k][i] = -std::log(random.Uniform());
    NormaliseRow(shares, i, random.Uniform() < chance_of_full_weight ? 1 : chance_of_full_weight);
  }
  return true;
}

int PartitionAssigner::Partition::ComponentOf(double number, int components) const {
  return number == heap ? components - 1
                        : static_cast<int>(std::ranges::lower_bound(cuts, number) - cuts.begin());
}

bool PartitionAssigner::Assign(const Node& node, int copy, const Frame& frame,
                               const double* weights, Tile shares) {
  const Partition& partition = partitions_[node.place().index];
  if (partition.input < 0) return fallback_.Assign(node, copy, frame, weights, shares);
  const BoundInput& input = frame.block.inputs[partition.input];
  // Keeps the sum above 0, so that a row with no cell is shared evenly.
  constexpr double kTinyShare = 1e-30;
  for (int k = 0; k < shares.lines; ++k) std::fill_n(shares[k], frame.block.rows, kTinyShare);
  for (int i = 0; i < frame.block.real_rows; ++i) {
    const Range cells = frame.block.CellsOf(partition.input, i);
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      if (input.codes != nullptr && input.CategoryOf(cell) > 0) {
        ++shares[partition.component_of_category[input.CategoryOf(cell) - 1]][i];
      } else if (input.codes == nullptr && !input.IsMissing(cell)) {
        ++shares[partition.ComponentOf(input.numbers[cell], shares.lines)][i];
      }
    }
    NormaliseRow(shares, i);
  }
  return true;
}

bool NearestSeedAssigner::Assign(const Node& node, int copy, const Frame& frame,
                                 const double* /*weights*/, Tile shares) {
  const SeedLayout::Site& site = layout_.sites()[node.place().index];
  Coordinates(site, frame.block, scales_).Measure(site.seeds.In(seeds_.data())[copy], shares);
  // Ties are common among labels. The tied seeds share the row equally.
  const int rows = frame.block.rows;
  const Nearest nearest(shares, rows);
  std::array<double, kBlockRows> ties = {};
  for (int k = 0; k < shares.lines; ++k) {
    for (int i = 0; i < rows; ++i) ties[i] += shares[k][i] == nearest.closeness[i] ? 1 : 0;
  }
  for (int k = 0; k < shares.lines; ++k) {
    for (int i = 0; i < rows; ++i)
      shares[k][i] = shares[k][i] == nearest.closeness[i] ? 1 / ties[i] : 0;
  }
  if (!node.has_noise()) return true;
  const double reach = *site.reach.In(seeds_.data())[copy];
  for (int i = 0; i < rows; ++i) {
    for (int k = 0; -nearest.closeness[i] > reach && k < shares.lines; ++k) shares[k][i] = 0;
  }
  return true;
}

bool SeedSampler::Assign(const Node& node, int copy, const Frame& frame, const double* weights,
                         Tile shares) {
  if (node.place().depth != pass_.depth)
    return NearestSeedAssigner(layout_, scales_, seeds_).Assign(node, copy, frame, weights, shares);
  OfferRows(node, copy, frame, weights, shares);
  return false;
}

void SeedSampler::OfferRows(const Node& node, int copy, const Frame& frame, const double* weights,
                            Tile closeness) const {
  const SeedLayout::Site& site = layout_.sites()[node.place().index];
  const Coordinates coordinates(site, frame.block, scales_);
  if (pass_.is_second) coordinates.Measure(site.seeds.In(seeds_.data())[copy], closeness);
  const KeyedRandom random = random_.For(node.place().index).For(copy).For(pass_.is_second ? 1 : 0);
  const Nearest nearest(closeness.Lines(0, pass_.is_second ? closeness.lines : 0),
                        frame.block.rows);
  const double* base_chances = site.base_chances.In(seeds_.data())[copy];
  double* sample = site.samples.In(samples_.data())[copy];
  for (int i = 0; i < frame.block.real_rows; ++i) {
    if (weights[i] == 0) continue;
    double chance = weights[i];
    if (pass_.is_second) chance *= base_chances[nearest.seeds[i]] - nearest.closeness[i];
    const double key = chance / random.For(frame.block.key + i).Uniform();
    if (double* row = site.sample.Offer(key, weights[i], chance, sample))
      coordinates.CopyRow(i, row);
    const int pin = PinOf(node, frame, i);
    if (double* row = pin < 0 ? nullptr : site.sample.OfferLabelled(pin, key, sample))
      coordinates.CopyRow(i, row);
  }
}

}  // namespace emfold
