#include "worker/model/densities/poisson_density.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "worker/kernels/counts.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/node.h"
#include "worker/model/predictors/count_density.h"

namespace emfold {
namespace {

class PoissonRows final : public CountDensity {
 public:
  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {Link{.coordinate = 0, .function = Link::Function::kLog}};
    return kLinks;
  }

  Coordinates Guess(const ColumnSummary& column) const override {
    return {std::log(PositiveMean(column))};
  }

  void Score(const Rows& rows, double* scores) const override {
    if (!kernels::AddPoissonScores({.rows = rows.rows, .cells = rows.cells, .eta = rows.eta},
                                   rows.derived, scores))
      return;
    for (int i = 0; i < rows.rows; ++i) {
      if (rows.cells[i] >= kernels::kLargeCount && IsCount(rows.cells[i]))
        scores[i] += CarefulLogPoisson(rows.cells[i], BoundedExp(rows.eta[i]));
    }
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    kernels::DifferentiatePoisson(
        {.rows = rows.rows, .cells = rows.cells, .eta = rows.eta},
        {.gradient = derivatives.gradient[0], .curvature = derivatives.curvature[0]});
  }

  double Mean(const Coordinates& at, double /*trials*/) const override { return BoundedExp(at[0]); }
  double Sample(const Coordinates& at, double trials, KeyedRandom& random) const override {
    return DrawPoisson(Mean(at, trials), random);
  }
  double LogOfZero(const Coordinates& at, double trials) const override {
    return -Mean(at, trials);
  }
  double RatioOfNext(const Coordinates& at, double trials, double x) const override {
    return Mean(at, trials) / (x + 1);
  }
};

}  // namespace

std::unique_ptr<RowDensity> PoissonDensity(const v1::ModelSpec& spec) {
  return TruncateIfAsked(spec, std::make_unique<PoissonRows>());
}

double CarefulLogPoisson(double x, double rate) {
  if (x == 0) return -rate;
  return rate == 0 ? kImpossible : StirlingGap(x) - std::log(x) - (x * Deviance(rate, x));
}

}  // namespace emfold
