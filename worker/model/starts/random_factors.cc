#include "worker/model/starts/random_factors.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace emfold {
namespace {

// The noise's share of a column's variance has a uniform log between this and 1. The first M-steps
// turn the factors towards the columns with the least.
constexpr double kLeastShareOfNoise = 0.01;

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
      own = variance * std::pow(kLeastShareOfNoise, random.Uniform());
      for (double& loading : row)
        loading = normal(random) * std::sqrt(variance / static_cast<double>(factors));
    }
  }
}

}  // namespace emfold
