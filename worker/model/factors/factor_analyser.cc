#include "worker/model/factors/factor_analyser.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>
#include <vector>

#include "worker/kernels/lines.h"
#include "worker/model/factors/factor_block.h"
#include "worker/model/factors/factor_estimation.h"
#include "worker/model/node/covariate_reader.h"
#include "worker/model/node/latent.h"

namespace emfold {
namespace {

// It is Latent because Accumulate needs the projections from Score, which a start has not run.
class FactorAnalyser final : public FactorEstimation, public Latent {
 public:
  explicit FactorAnalyser(const v1::ModelSpec& spec) : FactorEstimation(spec), reader_(spec) {}

  Needs needs() const override {
    return {.coefficients = layout().coefficient_count(),
            .statistics = layout().statistic_count(),
            .scratch_lines = FactorBlock::ScratchLines(layout()),
            .temporary_lines = FactorBlock::TemporaryLines(layout())};
  }

  void Prepare(const double* parameters, double* coefficients) const override {
    const FactorCovariance covariance = layout().CovarianceIn(parameters);
    const FactorCoefficients<double> out = layout().CoefficientsIn(coefficients);
    const int columns = layout().columns();
    const double* noise = parameters + layout().noise_at();
    *out.peak = -((columns * std::log(2 * std::numbers::pi)) + covariance.LogDeterminant()) / 2;
    std::ranges::copy(covariance.noise_precisions(), out.noise_precisions);
    std::transform(noise, noise + columns, out.log_noise, [](double x) { return std::log(x); });
    std::ranges::copy(covariance.probes().values(), out.probes.data);
    std::ranges::copy(covariance.basis().values(), out.basis.data);
    if (!layout().has_predictors()) {
      std::copy_n(parameters, columns, out.centre);
      return;
    }
    layout().design().Prepare(layout().lines(), parameters, out.lines);
    const std::span<double> slots(out.lines + layout().design().number_count(),
                                  out.lines + layout().design().PreparedSize(columns));
    std::ranges::transform(slots, slots.begin(), std::negate());
  }

  void Score(const Frame& frame, Tile scores) const override {
    FactorBlock block(layout(), place(), frame);
    block.Project();
    for (int c = 0; c < scores.lines; ++c)
      kernels::Add(scores[c], block.LogDensities(c), frame.block.rows, scores[c]);
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    FactorBlock(layout(), place(), frame).Accumulate(weights, totals);
  }
  void AccumulateAssigned(const Frame& frame, ConstTile weights, const double* totals,
                          Assigner& /*assigner*/) const override {
    FactorBlock block(layout(), place(), frame);
    block.Project();
    block.Accumulate(weights, totals);
  }
  void AccumulateSplit(const Frame& frame, ConstTile weights, const double* totals,
                       const Split& /*split*/) const override {
    Accumulate(frame, weights, totals);
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    const double* means = parameters + layout().lines().means_at;
    const std::vector<TermValue> terms =
        reader_.Terms(place(), means, means + layout().design().terms(), draw);
    std::normal_distribution normal;
    ThinMatrix factors(1, layout().factors());
    for (double& factor : factors.values()) factor = normal(draw.random);
    const ConstTile loadings = {.data = parameters + layout().loadings_at(),
                                .stride = layout().factors()};
    for (int j = 0; j < layout().columns(); ++j) {
      const double x = Design::Predict(layout().lines(), j, parameters, terms) +
                       factors.Dot(0, loadings[j]) +
                       (std::sqrt(parameters[layout().noise_at() + j]) * normal(draw.random));
      if (!std::isnan(x)) draw.Set(Input(j), {.number = x});
    }
  }

  // Imputing may score other rows between ScoreToImpute and this call, so it projects afresh.
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    FactorBlock block(layout(), place(), frame);
    block.Project();
    for (int j = 0; j < layout().columns(); ++j) {
      ForEachMissing(frame, j, weights, [&](int copy, int64_t cell, double weight) {
        const auto row = static_cast<int>(cell - frame.block.offset);
        const double x = Design::Predict(layout().lines(), j, Parameters(frame, copy),
                                         reader_.Terms(place(), frame.block, row)) +
                         block.ExpectedGap(copy, j, row);
        if (!std::isnan(x)) imputer.AddNumber(Input(j), cell, weight, x);
      });
    }
  }

 private:
  CovariateReader reader_;
};

}  // namespace

std::unique_ptr<Node> MakeFactorAnalyser(const v1::ModelSpec& spec) {
  return std::make_unique<FactorAnalyser>(spec);
}

}  // namespace emfold
