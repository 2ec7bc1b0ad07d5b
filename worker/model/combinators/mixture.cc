#include "worker/model/combinators/mixture.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "worker/kernels/lines.h"
#include "worker/kernels/softmax.h"
#include "worker/model/combinators/components.h"
#include "worker/model/combinators/weights.h"
#include "worker/model/node/clustering.h"
#include "worker/model/node/noise.h"

namespace emfold {
namespace {

WeightsLayout LayoutOfWeights(int components) {
  return {.outcomes = components,
          .first_count = Node::kComponentWeights,
          .coefficients = components,
          .name = "the components"};
}

class Mixture final : public WeightedNode, public Latent, public Clustering, public Generative {
 public:
  explicit Mixture(NodeConfig& config)
      : WeightedNode(config.spec(), LayoutOfWeights(ComponentCount(config.spec()))),
        children_(*this, config),
        takes_noise_(HasNoise(config.spec())) {}

  Needs needs() const override {
    const int size = children_.size();
    const int lines_of_totals = static_cast<int>(size / kLineStride) + 1;
    return outcome_weights().AddNeeds({.coefficients = size,
                                       .statistics = 1 + size,
                                       .components = size,
                                       .has_noise = takes_noise_,
                                       .scratch_lines = size + 1 + lines_of_totals});
  }

  void Score(const Frame& frame, Tile scores) const override {
    Mix(frame, scores, [&](Tile lines) { children_.Score(frame, lines); });
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    const Scratch scratch = ScratchIn(frame);
    WeighShares(frame, weights, scratch);
    CountComponents(frame, totals, scratch);
    children_.Accumulate(frame, scratch.shares, scratch.totals.data);
  }

  void AccumulateAssigned(const Frame& frame, ConstTile weights, const double* totals,
                          Assigner& assigner) const override {
    const Scratch scratch = ScratchIn(frame);
    if (!children_.Assign(frame, weights, assigner, scratch.shares)) return;
    const std::vector<int> dropped = outcome_weights().DroppedRows(frame);
    for (int c = 0; c < weights.lines; ++c) {
      std::fill_n(scratch.normalisers[c], frame.block.rows, 1.0);
      for (const int i : dropped) scratch.normalisers[c][i] = 0;
    }
    WeighShares(frame, weights, scratch);
    CountComponents(frame, totals, scratch);
    children_.AccumulateAssigned(frame, scratch.shares, scratch.totals.data, assigner);
  }

  void AccumulateSplit(const Frame& frame, ConstTile weights, const double* totals,
                       const Split& split) const override {
    const Scratch scratch = ScratchIn(frame);
    children_.ApplySplit(split, frame.block.rows, scratch.shares);
    WeighShares(frame, weights, scratch);
    CountComponents(frame, totals, scratch);
    children_.AccumulateSplit(frame, scratch.shares, scratch.totals.data, split);
  }

  void ScoreToImpute(const Frame& frame, Tile scores, Imputer& imputer) const override {
    Mix(frame, scores, [&](Tile lines) { children_.ScoreToImpute(frame, lines, imputer); });
  }

  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    const Scratch scratch = ScratchIn(frame);
    WeighShares(frame, weights, scratch);
    children_.Impute(frame, scratch.shares, imputer);
  }

  void Posteriors(const Frame& frame, Tile posteriors) const override {
    const Scratch scratch = ScratchIn(frame);
    const Tile shares = children_.OfCopy(scratch.shares, 0);
    for (int k = 0; k < shares.lines; ++k)
      kernels::Multiply(shares[k], scratch.normalisers[0], frame.block.rows, posteriors[k]);
  }

  void Sample(int copy, Draw& draw) const override {
    if (const std::optional<int> component = outcome_weights().Sample(copy, 0, draw))
      children_.Sample(*component, copy, draw);
  }

 private:
  // `shares` and `totals` have a line for each component of each copy. After Score, a share times
  // its row's normaliser is the posterior r_k.
  struct Scratch {
    Tile shares;
    Tile normalisers;
    Tile totals;
  };

  Scratch ScratchIn(const Frame& frame) const {
    const int copies = place().copies;
    const Tile shares = {.data = frame.scratch + place().scratch.offset,
                         .lines = children_.lines()};
    return {.shares = shares,
            .normalisers = shares.Lines(shares.lines, copies),
            .totals = {.data = shares[shares.lines + copies], .lines = shares.lines, .stride = 1}};
  }

  // Adds the mixture's log-density to `scores`. score_children(lines) adds each component's.
  template <typename ScoreChildren>
  void Mix(const Frame& frame, Tile scores, ScoreChildren score_children) const {
    const Scratch scratch = ScratchIn(frame);
    outcome_weights().WriteLogs(frame, scratch.shares);
    score_children(scratch.shares);
    const std::vector<int> dropped = outcome_weights().DroppedRows(frame);
    for (int c = 0; c < scores.lines; ++c) {
      const Tile shares = children_.OfCopy(scratch.shares, c);
      // A row whose predictor is missing has the density 1, and no component gets any of it.
      for (const int i : dropped) {
        for (int k = 0; k < shares.lines; ++k) shares[k][i] = k == 0 ? 0 : kImpossible;
      }
      kernels::Exponentiate(shares, frame.block.rows, scratch.normalisers[c], scores[c]);
      for (const int i : dropped) scratch.normalisers[c][i] = 0;
    }
  }

  // Turns each component's share of a row into its part of the row's weight, and sums those.
  void WeighShares(const Frame& frame, ConstTile weights, const Scratch& scratch) const {
    for (int c = 0; c < weights.lines; ++c) {
      kernels::ScaleRows(scratch.normalisers[c], weights[c], frame.block.rows,
                         children_.OfCopy(scratch.shares, c), children_.OfCopy(scratch.totals, c));
    }
  }

  void CountComponents(const Frame& frame, const double* totals, const Scratch& scratch) const {
    for (int c = 0; c < place().copies; ++c) {
      const Tile component_totals = children_.OfCopy(scratch.totals, c);
      double* statistics = Statistics(frame)[c];
      statistics[kTotalWeight] += totals[c];
      for (int k = 0; k < components(); ++k)
        statistics[kComponentWeights + k] += component_totals[k][0];
    }
    outcome_weights().AccumulateRows(frame, scratch.shares);
  }

  Components children_;
  bool takes_noise_;
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  return WithPredictorsOfWeights(spec, {{.name = "weights",
                                         .shape = {ComponentCount(spec)},
                                         .role = ParameterRole::kWeights,
                                         .domain = Domain::kSimplex,
                                         .component_axes = 1}});
}

absl::Status Check(const v1::ModelSpec& spec) { return CheckAveragesOfWeights(spec, "weights"); }

}  // namespace

Family MixtureFamily() {
  return {.name = "mixture",
          .kind = Family::Kind::kChoice,
          .parameters = Parameters,
          .make = Make<Mixture>,
          .settings = {kGivenSetting, kNoiseSetting},
          .check = Check,
          .support = "a component whose weight is above 0"};
}

}  // namespace emfold
