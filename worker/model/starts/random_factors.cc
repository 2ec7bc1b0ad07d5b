#include "worker/model/starts/random_factors.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace emfold {
namespace {

// Each factor begins close to one column, whose noise has only this share of its variance.
constexpr double kNoiseOfAnchor = 0.003;

struct LoneFactors {
  const ParameterBlock* loadings;
  const ParameterBlock* noise;
};

std::vector<LoneFactors> FindLoneFactors(const Model& model) {
  std::vector<LoneFactors> found;
  if (model.HasChoice()) return found;
  for (const UnitGroup& group : model.groups()) {
    const Unit& unit = model.units()[group.units[0]];
    const auto loadings =
        std::ranges::find(unit.blocks, Domain::kLoadings,
                          [](const ParameterBlock& each) { return each.info.domain; });
    if (loadings == unit.blocks.end() || group.units.size() > 1) continue;
    const LoneFactors factors = {.loadings = &*loadings,
                                 .noise = unit.Find(ParameterRole::kSpread)};
    const auto is_given = [&unit](const ParameterBlock* block) {
      return unit.given.Has(static_cast<int>(block - unit.blocks.data()));
    };
    if (!is_given(factors.loadings) && !is_given(factors.noise)) found.push_back(factors);
  }
  return found;
}

}  // namespace

bool HasLoneFactors(const Model& model) { return !FindLoneFactors(model).empty(); }

void RandomiseLoneFactors(const Model& model, KeyedRandom random, std::span<double> parameters) {
  std::normal_distribution normal;
  for (const auto [loadings, noise] : FindLoneFactors(model)) {
    const size_t factors = loadings->info.width();
    for (size_t j = 0; double& own : noise->In(parameters)) {
      const std::span<double> row = loadings->In(parameters).subspan(factors * j++, factors);
      const double variance = std::inner_product(row.begin(), row.end(), row.begin(), own);
      own = variance;
      for (double& loading : row)
        loading = normal(random) * std::sqrt(variance / static_cast<double>(factors));
    }
    std::vector<size_t> columns(noise->size);
    std::iota(columns.begin(), columns.end(), 0);
    for (size_t k = 0; k < factors; ++k) {
      std::swap(columns[k], columns[k + (random() % (columns.size() - k))]);
      noise->In(parameters)[columns[k]] *= kNoiseOfAnchor;
    }
  }
}

}  // namespace emfold
