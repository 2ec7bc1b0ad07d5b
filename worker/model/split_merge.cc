#include "worker/model/split_merge.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "worker/model/free_coordinates.h"
#include "worker/model/language/walk.h"

namespace emfold {
namespace {

// The halves differ by a nudge. Which is the likelier for a row then depends on its side of a
// random plane through their centre. Topics have no rows to deal out, and need a real difference.
constexpr double kNudge = 1e-4;
constexpr double kShove = 0.4;

// Each next in order is half as likely, and a third of the draws ignore the order.
int DrawFavouringFirst(std::vector<std::pair<double, int>> ranked, KeyedRandom& random) {
  std::ranges::sort(ranked);
  const double place = random.Uniform() < 1.0 / 3
                           ? random.Uniform() * static_cast<double>(ranked.size())
                           : -std::log2(random.Uniform());
  return ranked[static_cast<size_t>(place) % ranked.size()].second;
}

// The heir takes the share of the one given up, which then takes half of the halved one's.
void MoveShares(int given_up, int heir, int halved, std::span<double> shares) {
  shares[heir] += shares[given_up];
  shares[given_up] = shares[halved] /= 2;
}

}  // namespace

SplitMerge::SplitMerge(const Model& model) : model_(model) {
  if (HasStartingValues(model.spec()) || !model.spec().labels().empty()) return;
  absl::flat_hash_map<const v1::ModelSpec*, std::vector<const ParameterBlock*>> blocks_of;
  for (const ParameterBlock& block : model.blocks())
    blocks_of[model.units()[block.unit].spec].push_back(&block);
  for (const Unit& unit : model.units()) {
    const int components = unit.node->components();
    const auto& children = unit.spec->children();
    if (components < 2 ||
        !std::ranges::all_of(
            children, [&](const auto& child) { return SameShape(child, children[0]); }))
      continue;
    Site& site = sites_.emplace_back(
        Site{.unit = &unit, .parts = std::vector<std::vector<Part>>(components)});
    for (const ParameterBlock* block : blocks_of[unit.spec]) {
      if (block->info.category_axes == 0) site.own.push_back(block);
      for (int k = 0; block->info.category_axes > 0 && k < components; ++k) {
        site.parts[k].push_back(
            {.block = block,
             .values =
                 Range{.begin = 0, .end = block->size}.Part(k, components).Shifted(block->offset)});
      }
    }
    for (int k = 0; k < children.size(); ++k) {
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
                                     std::span<const double> statistics, KeyedRandom random) const {
  // The outermost site is last, and matters most.
  const Site& site = random.Uniform() < 0.5 ? sites_.back() : sites_[random() % sites_.size()];
  const Choice choice = Choose(site, parameters, statistics, random);
  const size_t components = site.parts.size();
  for (const ParameterBlock* block : site.own) {
    const std::span<double> values = block->In(std::span(parameters));
    for (size_t first = 0; first < values.size(); first += components) {
      MoveShares(choice.given_up, choice.heir, choice.halved, values.subspan(first, components));
    }
    if (block->info.component_axes == 2)
      std::copy_n(&values[choice.halved * components], components,
                  &values[choice.given_up * components]);
  }
  Halve(site, choice, parameters, random);
  return {.parameters = std::move(parameters),
          .split = {.node = site.unit->node->place().index,
                    .copy = site.unit->copy,
                    .first = choice.given_up,
                    .second = choice.halved}};
}

SplitMerge::Choice SplitMerge::Choose(const Site& site, std::span<const double> parameters,
                                      std::span<const double> statistics,
                                      KeyedRandom& random) const {
  const std::vector<double> free = ToFree(model_, parameters);
  const std::vector<double> sensitivities = Sensitivities(model_, parameters);
  const auto distance = [&](int a, int b) {
    double sum = 0;
    for (size_t part = 0; part < site.parts[a].size(); ++part) {
      const Range left = site.parts[a][part].values;
      for (int64_t i = left.begin, j = site.parts[b][part].values.begin; i < left.end; ++i, ++j) {
        const bool is_share = site.parts[a][part].block->info.holds_probabilities();
        sum += is_share ? 4 * std::pow(std::sqrt(parameters[i]) - std::sqrt(parameters[j]), 2)
                        : sensitivities[i] * sensitivities[j] * std::pow(free[i] - free[j], 2);
      }
    }
    return std::isnan(sum) ? HUGE_VAL : sum;
  };
  // Giving a component up costs about its weight times its distance from the nearest other.
  const auto components = static_cast<int>(site.parts.size());
  const double* weights = site.unit->Statistics(statistics.data()) + 1;
  std::vector<int> nearest(components);
  std::vector<std::pair<double, int>> by_cost;
  for (int a = 0; a < components; ++a) {
    std::pair<double, int> best = {HUGE_VAL, components};
    for (int b = 0; b < components; ++b) {
      if (b != a) best = std::min(best, {distance(a, b), b});
    }
    nearest[a] = best.second;
    by_cost.emplace_back(weights[a] * std::min(best.first, 1e100), a);
  }
  const int given_up = DrawFavouringFirst(by_cost, random);
  std::vector<std::pair<double, int>> by_width;
  for (int k = 0; k < components; ++k) {
    if (k != given_up)
      by_width.emplace_back(-std::log(weights[k]) - Width(site.parts[k], parameters), k);
  }
  return {.given_up = given_up,
          .heir = nearest[given_up],
          .halved = DrawFavouringFirst(by_width, random)};
}

// Its entropy, roughly and up to a constant.
double SplitMerge::Width(const std::vector<Part>& parts, std::span<const double> parameters) const {
  double entropy = 0;
  for (const auto& [block, values] : parts) {
    const Unit& unit = model_.units()[block->unit];
    const std::vector<double> spread =
        block->is_first ? unit.node->Spread(&parameters[block->offset]) : std::vector<double>();
    const size_t columns = unit.spec->columns_size();
    for (size_t j = 0; j<spread.size(); j += spread.size()> columns ? columns + 1 : 1)
      entropy += std::log(spread[j]) / 2;
    for (int64_t j = values.begin; block->info.holds_probabilities() && j < values.end; ++j)
      entropy -= parameters[j] * std::log(parameters[j]);
  }
  return std::isnan(entropy) ? 0 : entropy;
}

void SplitMerge::Halve(const Site& site, Choice choice, std::span<double> parameters,
                       KeyedRandom& random) const {
  const std::vector<double> sensitivities = Sensitivities(model_, parameters);
  std::vector<double> free = ToFree(model_, parameters);
  const double size = site.unit->spec->children().empty() ? kShove : kNudge;
  std::normal_distribution normal;
  for (size_t part = 0; part < site.parts[choice.halved].size(); ++part) {
    const Part& from = site.parts[choice.halved][part];
    const Part& to = site.parts[choice.given_up][part];
    const bool is_spread = !from.block->is_first && !from.block->info.holds_probabilities() &&
                           from.block->info.domain != Domain::kReal;
    for (int64_t i = from.values.begin, j = to.values.begin; i < from.values.end; ++i, ++j) {
      double unit = IsLogarithmic(*from.block) ? 1 : 0;
      if (!IsLogarithmic(*from.block) && sensitivities[i] > 0 && from.block->is_first)
        unit = 1 / sensitivities[i];
      const double change = size * unit * (is_spread ? 0.3 : 1) * normal(random);
      parameters[j] = parameters[i];
      free[j] = free[i] + change;
      free[i] -= change;
    }
    for (const ParameterBlock* block : {from.block, to.block})
      FromFree(*block, block->In(std::span(free)), block->In(parameters));
  }
}

}  // namespace emfold
