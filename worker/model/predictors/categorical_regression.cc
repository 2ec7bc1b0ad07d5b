#include "worker/model/predictors/categorical_regression.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/support/text.h"
#include "worker/model/family_parts/label_node.h"
#include "worker/model/node/calibrated.h"
#include "worker/model/node/covariate_reader.h"
#include "worker/model/predictors/collinearity.h"
#include "worker/model/predictors/multinomial_logit.h"
#include "worker/model/predictors/newton_step.h"
#include "worker/model/predictors/predictor_summary.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kIntercept, kCoefficients, kPredictorMean };

// Copies a node's statistics to the layout of `to`, in which outputs and factors may have grown at
// their ends. Those of the PredictorSummary come first.
void CopyStatistics(const QuadraticModel& from, const double* saved, const QuadraticModel& to,
                    double* statistics) {
  const Design& design = from.design();
  std::vector<int> slots(design.slots());
  std::iota(slots.begin(), slots.end(), 0);
  for (size_t f = 0; f < design.factors().size(); ++f) {
    const Design::Predictor& factor = design.factors()[f];
    const auto own = std::span(slots).subspan(factor.first_slot, factor.level_terms());
    std::iota(own.begin(), own.end(), to.design().factors()[f].first_slot);
  }
  std::map<std::pair<int, int>, int64_t> positions;
  to.products().ForEach([&](int i, int j, int64_t position) { positions[{i, j}] = position; });

  for (int slot = 0; slot < design.slots(); ++slot) statistics[slots[slot]] = saved[slot];
  std::copy_n(saved + design.slots(), design.number_count(), statistics + to.design().slots());
  for (int a = 0; a < from.outputs(); ++a) {
    for (int slot = 0; slot < design.slots(); ++slot)
      statistics[to.GradientAt(a) + slots[slot]] = saved[from.GradientAt(a) + slot];
    for (int b = 0; b <= a; ++b) {
      from.products().ForEach([&](int i, int j, int64_t position) {
        statistics[to.CurvatureAt(a, b) + positions.at({slots[i], slots[j]})] =
            saved[from.CurvatureAt(a, b) + position];
      });
    }
  }
}

class CategoricalRegression final : public LabelNode, public Calibrated {
 public:
  explicit CategoricalRegression(NodeConfig& config)
      : LabelNode(config),
        spec_(config.spec()),
        outcome_(Quoted(config.spec().columns(0).name())),
        reader_(config.spec()),
        design_(config.spec()),
        summary_(design_, {.parameter = kPredictorMean, .means_at = means_at()}),
        logit_(design_,
               {.outputs = std::max(size() - 1, 0),
                .intercept_at = 1,
                .coefficients_at = size() + 1,
                .stride = size(),
                .means_at = means_at()},
               summary_.statistics()) {}

  Needs needs() const override {
    return {.coefficients = logit_.prepared_size(),
            .statistics = model().statistics_end(),
            .temporary_lines = DesignBlock::LinesNeeded(design_) + (2 * logit_.outcomes())};
  }

  void Prepare(const double* parameters, double* coefficients) const override {
    logit_.Prepare(parameters, coefficients);
  }

  void Score(const Frame& frame, Tile scores) const override {
    DesignBlock block = Gather(frame);
    const Tile logs = OutcomeLines(frame);
    for (int c = 0; c < scores.lines; ++c) {
      block.Centre(Coefficients(frame)[c]);
      logit_.LogProbabilities(block, Coefficients(frame)[c], nullptr, logs);
      for (int i = 0; i < frame.block.real_rows; ++i) {
        if (!block.IsDropped(i)) scores[c][i] += logs[IndexAt(frame.block, i)][i];
      }
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* /*totals*/) const override {
    DesignBlock block = Gather(frame);
    const Tile probabilities = OutcomeLines(frame);
    const Tile counts = probabilities.Lines(probabilities.lines, probabilities.lines);
    for (int k = 0; k < counts.lines; ++k) std::fill_n(counts[k], block.rows(), 0.0);
    for (int c = 0; c < weights.lines; ++c) {
      for (int i = 0; i < frame.block.real_rows; ++i) {
        if (!block.IsDropped(i)) counts[IndexAt(frame.block, i)][i] = weights[c][i];
      }
      block.Centre(Coefficients(frame)[c]);
      summary_.Accumulate(block, weights[c], Statistics(frame)[c]);
      logit_.Probabilities(block, Coefficients(frame)[c], nullptr, probabilities);
      logit_.Accumulate(block, probabilities, counts, Statistics(frame)[c]);
    }
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    summary_.Guess(data_profile, parameters);
  }

  bool Update(const UpdateGroup& group) const override {
    summary_.Update(group);
    TakeNewtonStep(model(), group);
    return false;
  }

  // The first label's logits are always 0, so their entries stay 0.
  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    model().Gradient(statistics, parameters, gradient);
  }

  void ExpectStatistics(const double* /*parameters*/, double* statistics) const override {
    model().ExpectStatistics(statistics);
  }

  void Recentre(const Member& member, double* moved) const override {
    summary_.Recentre(member, moved);
    model().Recentre(member, moved);
  }

  // With lags=, a new label is also a new level of each lag, which moves the statistics after it.
  void RestoreStatistics(std::span<const double> saved, double* statistics) const override {
    for (v1::ModelSpec spec = spec_; !spec.categories().empty();
         spec.mutable_categories()->RemoveLast()) {
      const Design design(spec);
      const QuadraticModel before(design, {.outputs = spec.categories_size() - 1}, {},
                                  PredictorSummary(design, {}).statistics());
      if (before.statistics_end() > std::ssize(saved)) continue;
      CopyStatistics(before, saved.data(), model(), statistics);
      return;
    }
  }

  double Penalty(const double* parameters, const Prior& prior) const override {
    return model().Penalty(parameters, prior);
  }

  absl::Status CheckData(const Member& pooled) const override {
    return logit_.CheckData(pooled, outcome_);
  }

  bool Refine(const Member& pooled, DataProfile& data_profile) const override {
    return RefineByNewton(model(), pooled, data_profile.survey);
  }

  std::vector<double> Survey(const Member& pooled,
                             std::vector<std::string>& warnings) const override {
    if (pooled.statistics[kTotalWeight] <= 0) warnings.push_back(WarnOfNoCompleteRow(outcome_));
    return {};
  }

  std::vector<std::string> Warnings(const Member& fitted) const override {
    return WarnOfSeparation(model(), fitted, fitted.statistics, outcome_);
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    const double* means = parameters + means_at();
    const std::vector<double> probabilities = logit_.ProbabilitiesAt(
        parameters, reader_.Terms(place(), means, means + design_.terms(), draw));
    if (!std::isnan(probabilities[0])) DrawLabel(probabilities.data(), draw);
  }

 private:
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    ForEachMissing(frame, 0, weights, [&](int copy, int64_t cell, double weight) {
      const std::vector<double> probabilities = logit_.ProbabilitiesAt(
          Parameters(frame, copy),
          reader_.Terms(place(), frame.block, static_cast<int>(cell - frame.block.offset)));
      if (!std::isnan(probabilities[0]))
        imputer.AddLabels(Input(), cell, weight, imputer.Keep(probabilities));
    });
  }

  const QuadraticModel& model() const { return logit_.model(); }
  int64_t means_at() const { return int64_t{size()} * design_.slots(); }

  // A row's label, or -1 if it is missing or unseen.
  int IndexAt(const Block& block, int row) const {
    return block.inputs[Input()].CategoryOf(block.offset + row) - 1;
  }

  DesignBlock Gather(const Frame& frame) const {
    DesignBlock block(design_, frame.block, place().end_input, frame.temporary);
    for (int i = 0; i < frame.block.real_rows; ++i) {
      if (IndexAt(frame.block, i) < 0) block.Drop(i);
    }
    return block;
  }

  Tile OutcomeLines(const Frame& frame) const {
    return frame.temporary.Lines(DesignBlock::LinesNeeded(design_), logit_.outcomes());
  }

  const v1::ModelSpec& spec_;
  std::string outcome_;
  CovariateReader reader_;
  Design design_;
  PredictorSummary summary_;
  MultinomialLogit logit_;
};

}  // namespace

std::unique_ptr<Node> MakeCategoricalRegression(NodeConfig& config) {
  return Make<CategoricalRegression>(config);
}

}  // namespace emfold
