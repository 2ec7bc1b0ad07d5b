#include "tests/worker/model/families/conformance_checks.h"

#include <algorithm>
#include <cmath>

#include "gtest/gtest.h"
#include "tests/support/ok.h"
#include "worker/load/repartition.h"
#include "worker/model/compiled/free_coordinates.h"
#include "worker/model/mstep/gradient.h"
#include "worker/scoring/encode_table.h"

namespace emfold {
namespace {

// Moves coordinate j of parameter p in a unit, and in every unit that is tied to it.
std::vector<double> Moved(const Model& model, std::vector<double> parameters,
                          const UnitGroup& group, int unit, int p, int64_t j, double step) {
  std::vector<double> free = ToFree(model, parameters);
  for (const int member : group.units) {
    if (member != unit && !group.tied.Has(p)) continue;
    const ParameterBlock& block = model.units()[member].blocks[p];
    free[block.offset + j] += step;
    FromFree(block, block.In(std::span(free)), block.In(std::span(parameters)));
  }
  return parameters;
}

}  // namespace

std::vector<double> StatisticsUnder(const std::shared_ptr<const Model>& model,
                                    std::span<const double> parameters, const v1::Table& table,
                                    std::optional<Split> split) {
  Shard shard = Ok(EncodeTable(table, {}));
  const BoundModel bound = Ok(BoundModel::Bind(model, shard, {.weights = "w"}));
  const AlignedVector<double> coefficients = model->Prepare(parameters);
  Evaluator evaluator(bound);
  std::vector<double> sums(model->sizes().statistics + 1);
  for (const Range block : bound.BlocksOf(shard.observations())) {
    evaluator.Seek(block);
    evaluator.Score(coefficients.data());
    sums.back() += evaluator.LogLikelihood();
    if (split) {
      evaluator.AccumulateSplit(*split, sums.data());
    } else {
      evaluator.Accumulate(sums.data());
    }
  }
  model->Deinterleave(sums);
  return sums;
}

void ExpectGradientMatchesDifferences(const std::shared_ptr<const Model>& model,
                                      const std::vector<double>& parameters,
                                      const v1::Table& table) {
  // The inner iterations of a bound stop short of their fixed point.
  const double step = model->ScoresABound() ? 1e-3 : 1e-5;
  const double tolerance = model->ScoresABound() ? 2e-2 : 1e-5;
  const auto objective = [&](const std::vector<double>& at) {
    return StatisticsUnder(model, at, table).back() - model->Penalty(at);
  };
  const std::vector<double> gradient =
      ObjectiveGradient(*model, StatisticsUnder(model, parameters, table), parameters);
  const auto check = [&](const UnitGroup& group, int unit, int p) {
    const ParameterBlock& block = model->units()[unit].blocks[p];
    for (int64_t j = 0; j < block.size && !block.info.is_summary(); ++j) {
      const std::vector<double> above = Moved(*model, parameters, group, unit, p, j, step);
      const std::vector<double> below = Moved(*model, parameters, group, unit, p, j, -step);
      double slope = 0;
      for (size_t k = 0; k < gradient.size(); ++k)
        slope += gradient[k] * (above[k] - below[k]) / (2 * step);
      const double expected = (objective(above) - objective(below)) / (2 * step);
      EXPECT_NEAR(slope, expected, tolerance * (1 + std::abs(expected)))
          << block.info.name << " at " << j << " of unit " << unit;
    }
  };
  for (const UnitGroup& group : model->groups()) {
    for (const int unit : group.units) {
      for (int p = 0; p < std::ssize(model->units()[unit].blocks); ++p) check(group, unit, p);
    }
  }
}

}  // namespace emfold
