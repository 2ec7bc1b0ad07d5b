// The part of RowIntegral that draws a row's missing predictors, for `impute --draws`.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "worker/model/imputing/random_choices.h"
#include "worker/model/imputing/row_integral.h"

namespace emfold {
namespace {

// A hypothesis scores some units only at its means. Resampling among this many draws, by those
// units' densities at the drawn values, corrects for that.
constexpr int kProposals = 64;

// Returns a value for each unknown, as a distribution with no variance.
JointNormal DrawUnknowns(const Hypothesis& hypothesis, const Model& model, KeyedRandom& random) {
  const std::vector<double> values = hypothesis.values.Sample(random);
  JointNormal fixed;
  for (size_t n = 0; n < values.size(); ++n) {
    const NormalSlice* slice = hypothesis.unknowns[n].slice;
    const Input& input = model.inputs()[hypothesis.unknowns[n].input];
    const auto rounded = [&input](double x) {
      return input.family->is_discrete ? std::round(x) : x;
    };
    double value = rounded(values[n]);
    // A slice's normal reaches beyond the edge of the support.
    if (slice != nullptr && input.family->admits != nullptr &&
        !input.family->admits(value, *input.spec))
      value = rounded(slice->mean);
    fixed.Add({.constant = value, .slopes = std::vector<double>(n)});
  }
  return fixed;
}

}  // namespace

std::optional<Hypothesis> RowIntegral::Sample(int copy, KeyedRandom& random) {
  const Hypotheses hypotheses = HypothesesOf(copy);
  std::vector<double> logs;
  logs.reserve(hypotheses.size());
  for (const Hypothesis& each : hypotheses) logs.push_back(each.log_probability);
  const bool is_exact = std::ranges::all_of(
      hypotheses, [](const Hypothesis& each) { return each.evaluated.empty(); });

  Hypotheses proposals;
  std::vector<double> log_ratios;
  for (int n = 0; n < (is_exact ? 1 : kProposals); ++n) {
    const std::optional<int> chosen = DrawFromLogs(logs, random);
    if (!chosen) return std::nullopt;
    const Hypothesis& original = hypotheses[*chosen];
    Hypothesis& drawn = proposals.emplace_back(original);
    drawn.values = DrawUnknowns(original, links_.bound().model(), random);
    double& log_ratio = log_ratios.emplace_back(0);
    for (const Unit* unit : original.evaluated) {
      log_ratio += WindowFor(*unit, drawn).LogDensity(*unit, frame_);
      log_ratio -= WindowFor(*unit, original).LogDensity(*unit, frame_);
    }
  }
  const std::optional<int> kept = DrawFromLogs(log_ratios, random);
  if (!kept) return std::nullopt;
  return std::move(proposals[*kept]);
}

}  // namespace emfold
