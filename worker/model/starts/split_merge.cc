#include "worker/model/starts/split_merge.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <random>

#include "absl/container/flat_hash_map.h"
#include "worker/model/compiled/free_coordinates.h"
#include "worker/model/compiled/linear_blocks.h"
#include "worker/model/compiled/spread.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/simplex.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// How far apart the halves start, in standard deviations. Components need only a tiny difference,
// since the first E-step gives each row wholly to the likelier half. That cuts the rows along a
// random plane through their centre. Topics share tokens and not rows, and need a real difference.
constexpr double kComponentPerturbation = 1e-4;
constexpr double kTopicPerturbation = 0.4;
// The factor on that for a parameter that does not lead the split.
constexpr double kMinorStep = 0.3;

// Draws from the items by rising cost, each half as likely as the one before. A third of the draws
// are uniform instead.
int DrawFavouringFirst(std::vector<std::pair<double, int>> ranked, KeyedRandom& random) {
  std::ranges::sort(ranked);
  const double place = random.Uniform() < 1.0 / 3
                           ? random.Uniform() * static_cast<double>(ranked.size())
                           : -std::log2(random.Uniform());
  return ranked[static_cast<size_t>(place) % ranked.size()].second;
}

// Applies a move to some mixing weights, or to one row of transitions.
void MoveShares(int freed, int merged_into, int halved, std::span<double> shares) {
  shares[merged_into] += shares[freed];
  shares[freed] = shares[halved] /= 2;
}

// The freed component may have held outliers, which the noise must be able to take over.
void ReviveNoise(std::span<double> weights) {
  constexpr double kMinWeight = 0.01;
  weights.back() = std::max(weights.back(), kMinWeight);
  NormaliseRows(weights, weights.size());
}

// How far the halves move apart along one free coordinate, as a multiple of the perturbation. A
// coordinate that has units needs a scale, which only a location has.
double StepAlong(const ParameterInfo& info, double sensitivity) {
  if (info.is_summary() || info.role == ParameterRole::kSlopes) return 0;
  const bool is_location = info.role == ParameterRole::kLocation;
  if (!info.manifold().is_logarithmic())
    return is_location && sensitivity > 0 ? 1 / sensitivity : 0;
  return is_location || info.holds_probabilities() || info.leads_split ? 1 : kMinorStep;
}

// The same move for weights or transitions that have predictors: the freed component takes the
// logits of the halved one, and each gets half of its odds.
void MoveLogits(int freed, int halved, int components, const LinearBlocks& linear,
                std::span<double> parameters) {
  for (const ParameterBlock* block : {&linear.intercept(), &linear.slopes()}) {
    const std::span<double> logits = block->In(parameters);
    const double halving = block == &linear.intercept() ? std::numbers::ln2 : 0;
    for (size_t first = 0; first < logits.size(); first += components)
      logits[first + freed] = logits[first + halved] -= halving;
    if (linear.outputs() == components) continue;
    for (size_t first = 0; first < logits.size(); first += linear.outputs()) {
      const Tile rows = {.data = &logits[first], .stride = components};
      std::copy_n(rows[halved], components, rows[freed]);
    }
  }
  linear.RestoreReference(parameters);
}

// Rotates the regression lines of the two halves in opposite directions, about the predictors'
// means.
void PerturbSlopes(const LinearBlocks& first, const LinearBlocks& second,
                   std::span<const double> sensitivities, std::span<double> parameters,
                   KeyedRandom& random) {
  const auto turn = [&](const LinearBlocks& half, int64_t term, int64_t output, double change) {
    parameters[half.SlopeAt(term, output)] += change;
    parameters[half.InterceptAt(output)] -= change * parameters[first.MeanAt(term)];
  };
  for (int64_t term = 0; term < first.terms(); ++term) {
    for (int64_t k = 0; k < first.outputs(); ++k) {
      const double sensitivity = sensitivities[first.SlopeAt(term, k)];
      if (sensitivity == 0) continue;
      const double change =
          kComponentPerturbation * std::normal_distribution()(random) / sensitivity;
      turn(first, term, k, change);
      turn(second, term, k, -change);
    }
  }
  first.RestoreReference(parameters);
  second.RestoreReference(parameters);
}

}  // namespace

SplitMerge::SplitMerge(const Model& model) : model_(model) {
  if (HasStartingValues(model.spec()) || !model.spec().labels().empty()) return;
  absl::flat_hash_map<const v1::ModelSpec*, std::vector<const ParameterBlock*>> blocks_of;
  for (const ParameterBlock& block : model.blocks())
    blocks_of[model.units()[block.unit].spec].push_back(&block);
  for (const Unit& unit : model.units()) {
    const int components = unit.node->real_components();
    const auto& children = unit.spec->children();
    if (components < 2 || !std::all_of(
                              children.begin(), children.begin() + RealChildren(*unit.spec),
                              [&](const auto& child) { return SameShape(child, children[0]); }))
      continue;
    Site& site = sites_.emplace_back(
        Site{.unit = &unit, .parts = std::vector<std::vector<Part>>(components)});
    for (const ParameterBlock* block : blocks_of[unit.spec]) {
      if (block->info.category_axes == 0 && block->info.holds_probabilities())
        site.own.push_back(block);
      for (int k = 0; block->info.category_axes > 0 && k < components; ++k) {
        site.parts[k].push_back(
            {.block = block,
             .values =
                 Range{.begin = 0, .end = block->size}.Part(k, components).Shifted(block->offset)});
      }
    }
    for (int k = 0; k < RealChildren(*unit.spec); ++k) {
      ForEachNode(children[k], [&](const v1::ModelSpec& node) {
        for (const ParameterBlock* block : blocks_of[&node]) {
          site.parts[k].push_back(
              {.block = block,
               .values = {.begin = block->offset, .end = block->offset + block->size}});
        }
      });
    }
  }
}

SplitMerge::Move SplitMerge::Propose(std::vector<double> parameters,
                                     std::span<const double> statistics, int turn,
                                     KeyedRandom random) const {
  // The outermost site is last, and matters most.
  const Site& site =
      turn == 0 || random.Uniform() < 0.5 ? sites_.back() : sites_[random() % sites_.size()];
  const Choice choice = Choose(site, parameters, statistics, turn, random);
  const size_t components = site.unit->node->components();
  for (const ParameterBlock* block : site.own) {
    const std::span<double> values = block->In(std::span(parameters));
    for (size_t first = 0; first < values.size(); first += components) {
      MoveShares(choice.freed, choice.merged_into, choice.halved,
                 values.subspan(first, components));
    }
    if (site.unit->node->has_noise()) ReviveNoise(values);
    if (block->info.role == ParameterRole::kTransitions)
      std::copy_n(&values[choice.halved * components], components,
                  &values[choice.freed * components]);
  }
  if (const std::optional<LinearBlocks> linear = LinearBlocks::Of(*site.unit))
    MoveLogits(choice.freed, choice.halved, static_cast<int>(components), *linear, parameters);
  SplitComponent(site, choice, parameters, random);
  return {.parameters = std::move(parameters),
          .split = {.node = site.unit->node->place().index,
                    .copy = site.unit->copy,
                    .first = choice.freed,
                    .second = choice.halved}};
}

// Distances are squared, and in standard deviations.
std::vector<std::pair<double, int>> SplitMerge::FindNeighbours(
    const Site& site, std::span<const double> parameters) const {
  const auto [positions, scales] = PositionsOf(model_, parameters);
  const auto components = static_cast<int>(site.parts.size());
  std::vector<std::pair<double, int>> nearest(components, {HUGE_VAL, components});
  for (int a = 0; a < components; ++a) {
    for (int b = 0; b < a; ++b) {
      const double cutoff = std::max(nearest[a].first, nearest[b].first);
      double sum = 0;
      for (size_t part = 0; part < site.parts[a].size() && sum <= cutoff; ++part) {
        const Range left = site.parts[a][part].values;
        for (int64_t i = left.begin, j = site.parts[b][part].values.begin; i < left.end; ++i, ++j)
          sum +=
              scales[i] * scales[j] * (positions[i] - positions[j]) * (positions[i] - positions[j]);
      }
      if (std::isnan(sum)) sum = HUGE_VAL;
      nearest[a] = std::min(nearest[a], {sum, b});
      nearest[b] = std::min(nearest[b], {sum, a});
    }
  }
  return nearest;
}

SplitMerge::Choice SplitMerge::Choose(const Site& site, std::span<const double> parameters,
                                      std::span<const double> statistics, int turn,
                                      KeyedRandom& random) const {
  // Merging a component costs about its weight times its squared distance from the nearest other.
  const auto components = static_cast<int>(site.parts.size());
  const std::span<const double> weights = site.unit->ComponentWeights(statistics);
  const std::vector<std::pair<double, int>> nearest = FindNeighbours(site, parameters);
  std::vector<std::pair<double, int>> by_cost;
  by_cost.reserve(components);
  for (int k = 0; k < components; ++k)
    by_cost.emplace_back(weights[k] * std::min(nearest[k].first, 1e100), k);
  const int freed =
      turn == 0 ? std::ranges::min(by_cost).second : DrawFavouringFirst(by_cost, random);
  std::vector<std::pair<double, int>> by_width;
  for (int k = 0; k < components; ++k) {
    if (k != freed)
      by_width.emplace_back(-std::log(weights[k]) - ApproximateEntropy(site.parts[k], parameters),
                            k);
  }
  std::ranges::sort(by_width);
  return {.freed = freed,
          .merged_into = nearest[freed].second,
          .halved = by_width[turn % by_width.size()].second};
}

// A component's entropy, up to a constant: half the log of each variance, plus the entropy of its
// probabilities.
double SplitMerge::ApproximateEntropy(const std::vector<Part>& parts,
                                      std::span<const double> parameters) const {
  double entropy = 0;
  for (const auto& [block, values] : parts) {
    const Unit& unit = model_.units()[block->unit];
    // A unit has one spread, however many parameters it has.
    if (block == unit.blocks.data()) {
      for (const double variance : VariancesOf(unit, SpreadOf(unit, parameters)))
        entropy += std::log(variance) / 2;
    }
    for (int64_t j = values.begin; block->info.holds_probabilities() && j < values.end; ++j)
      entropy -= parameters[j] * std::log(parameters[j]);
  }
  return std::isnan(entropy) ? 0 : entropy;
}

void SplitMerge::SplitComponent(const Site& site, Choice choice, std::span<double> parameters,
                                KeyedRandom& random) const {
  const std::vector<double> sensitivities = Sensitivities(model_, parameters);
  std::vector<double> free = ToFree(model_, parameters);
  const double size =
      site.unit->spec->children().empty() ? kTopicPerturbation : kComponentPerturbation;
  std::normal_distribution normal;
  for (size_t part = 0; part < site.parts[choice.halved].size(); ++part) {
    const Part& from = site.parts[choice.halved][part];
    const Part& to = site.parts[choice.freed][part];
    for (int64_t i = from.values.begin, j = to.values.begin; i < from.values.end; ++i, ++j) {
      const double change = size * StepAlong(from.block->info, sensitivities[i]) * normal(random);
      parameters[j] = parameters[i];
      free[j] = free[i] + change;
      free[i] -= change;
    }
    for (const ParameterBlock* block : {from.block, to.block})
      FromFree(*block, block->In(std::span(free)), block->In(parameters));
  }
  for (auto to = site.parts[choice.freed].begin(); const Part& from : site.parts[choice.halved]) {
    const std::optional<LinearBlocks> first = LinearBlocks::Of(model_.units()[from.block->unit]);
    const std::optional<LinearBlocks> second = LinearBlocks::Of(model_.units()[to->block->unit]);
    if (first && second && from.block == &first->slopes())
      PerturbSlopes(*first, *second, sensitivities, parameters, random);
    ++to;
  }
}

}  // namespace emfold
