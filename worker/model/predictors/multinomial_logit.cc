#include "worker/model/predictors/multinomial_logit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "worker/kernels/lines.h"
#include "worker/kernels/softmax.h"
#include "worker/model/predictors/collinearity.h"

namespace emfold {
namespace {

using Line = std::array<double, kBlockRows>;

}  // namespace

void MultinomialLogit::Logits(const DesignBlock& block, const double* prepared,
                              const double* offsets, Tile logits) const {
  std::fill_n(logits[0], block.rows(), 0.0);
  block.Predict(prepared, logits.Lines(1, model_.outputs()));
  for (int k = 0; k < outcomes() && offsets != nullptr; ++k) {
    for (double& logit : std::span(logits[k], block.rows())) logit += offsets[k];
  }
}

void MultinomialLogit::Probabilities(const DesignBlock& block, const double* prepared,
                                     const double* offsets, Tile probabilities) const {
  Line normaliser{};
  Line log_sum{};
  Logits(block, prepared, offsets, probabilities);
  kernels::Exponentiate(probabilities, block.rows(), normaliser.data(), log_sum.data());
  for (int k = 0; k < outcomes(); ++k)
    kernels::Multiply(probabilities[k], normaliser.data(), block.rows(), probabilities[k]);
}

void MultinomialLogit::LogProbabilities(const DesignBlock& block, const double* prepared,
                                        const double* offsets, Tile logs) const {
  Line normaliser{};
  Line log_sum{};
  Logits(block, prepared, offsets, logs);
  kernels::Exponentiate(logs, block.rows(), normaliser.data(), log_sum.data());
  // Exponentiate has overwritten the logits, and they cost less than a log.
  Logits(block, prepared, offsets, logs);
  for (int k = 0; k < outcomes(); ++k)
    kernels::Subtract(logs[k], log_sum.data(), block.rows(), logs[k]);
}

std::vector<double> MultinomialLogit::ProbabilitiesAt(const double* parameters,
                                                      std::span<const TermValue> terms,
                                                      const double* offsets) const {
  std::vector<double> values(outcomes());
  for (int k = 0; k < outcomes(); ++k) {
    if (k > 0) values[k] = Design::Predict(model_.layout(), k - 1, parameters, terms);
    if (offsets != nullptr) values[k] += offsets[k];
  }
  const double top = std::ranges::max(values);
  double sum = 0;
  for (double& value : values) {
    value = std::exp(value - top);
    sum += value;
  }
  for (double& value : values) value /= sum;
  return values;
}

void MultinomialLogit::Accumulate(const DesignBlock& block, ConstTile probabilities,
                                  ConstTile counts, double* statistics) const {
  const int rows = block.rows();
  Line totals{};
  Line expected{};
  Line line{};
  for (int k = 0; k < outcomes(); ++k) kernels::Add(counts[k], totals.data(), rows, totals.data());
  for (int a = 0; a < model_.outputs(); ++a) {
    kernels::Multiply(totals.data(), probabilities[1 + a], rows, expected.data());
    kernels::Subtract(counts[1 + a], expected.data(), rows, line.data());
    model_.AddGradient(block, a, line.data(), statistics);
    for (int b = 0; b <= a; ++b) {
      kernels::MultiplyByRest(expected.data(), a == b ? 1 : 0, probabilities[1 + b], rows,
                              line.data());
      model_.AddCurvature(block, a, b, line.data(), statistics);
    }
  }
}

absl::Status MultinomialLogit::CheckData(const Member& pooled, const std::string& outcome) const {
  const double* greatest = nullptr;
  for (int a = 0; a < model_.outputs(); ++a) {
    const double* curvature = pooled.statistics + model_.CurvatureAt(a, a);
    if (greatest == nullptr || curvature[0] > greatest[0]) greatest = curvature;
  }
  if (greatest == nullptr) return absl::OkStatus();
  return CheckPredictors(model_.design(), model_.layout(), model_.products(), greatest, pooled,
                         outcome);
}

}  // namespace emfold
