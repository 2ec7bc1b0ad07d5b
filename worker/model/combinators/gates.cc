#include "worker/model/combinators/gates.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "proto/cpp/api/status.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/combinators/weights.h"
#include "worker/model/node/generative.h"
#include "worker/model/node/latent.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

enum Statistic : uint8_t { kWeight, kGatedWeight, kStatistics };
enum Outcome : uint8_t { kChild, kGate, kOutcomes };

// Where a row can have come from: the child, the gate, or either. It is kUnknown if the cell is
// missing and so says nothing.
enum class RowSource : uint8_t { kPassed, kGated, kEither, kUnknown };

// With one probability a row takes a special value; otherwise the child describes it.
class Gate : public WeightedNode, public Latent, public Generative {
 public:
  // A copy has a line that holds the child's scores, then the child's shares, and then its weights.
  // It also has a line for each outcome, which holds its log-probabilities and then its weights.
  Needs needs() const final {
    return outcome_weights().AddNeeds(
        {.coefficients = kOutcomes, .statistics = kStatistics, .scratch_lines = 1 + kOutcomes});
  }

  void Score(const Frame& frame, Tile scores) const final {
    child_->Score(frame, ClearLines(frame));
    AddLogDensities(frame, scores);
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* /*totals*/) const final {
    const std::vector<double> totals = CountRows(frame, weights);
    child_->Accumulate(frame, Lines(frame), totals.data());
  }

  // A row that could be either kind is shared evenly.
  void AccumulateAssigned(const Frame& frame, ConstTile weights, const double* /*totals*/,
                          Assigner& assigner) const final {
    for (int c = 0; c < weights.lines; ++c) std::fill_n(Lines(frame)[c], frame.block.rows, 0.5);
    const std::vector<double> totals = CountRows(frame, weights);
    AccumulateAssignedIn(*child_, frame, Lines(frame), totals.data(), assigner);
  }

  void AccumulateSplit(const Frame& frame, ConstTile weights, const double* /*totals*/,
                       const Split& split) const final {
    const std::vector<double> totals = CountRows(frame, weights);
    AccumulateSplitIn(*child_, frame, Lines(frame), totals.data(), split);
  }

  void ScoreToImpute(const Frame& frame, Tile scores, Imputer& imputer) const final {
    child_->generative().ScoreToImpute(frame, ClearLines(frame), imputer);
    AddLogDensities(frame, scores);
  }

  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const final {
    const Tile lines = Lines(frame);
    for (int i = 0; i < frame.block.rows; ++i) {
      const RowSource source = SourceOf(frame.block, i);
      const bool is_missing = frame.block.IsMissing(Input(), i);
      for (int c = 0; c < lines.lines; ++c) {
        const double share = is_missing ? ImputeOwnShare(frame, c, i, weights[c][i], imputer)
                                        : ShareOfChild(source, lines[c][i]);
        lines[c][i] = weights[c][i] * share;
      }
    }
    child_->generative().Impute(frame, lines, imputer);
  }

  void Sample(int copy, Draw& draw) const final {
    const std::optional<int> outcome = outcome_weights().Sample(copy, 0, draw);
    if (!outcome) return;
    if (*outcome == kGate) {
      DrawGated(draw);
    } else {
      child_->generative().Sample(copy, draw);
    }
  }

 protected:
  explicit Gate(NodeConfig& config)
      : WeightedNode(config.spec(), {.is_gate = true,
                                     .first_count = kGatedWeight,
                                     .coefficients = kOutcomes,
                                     .name = "the extra zeros"}),
        child_(config.Children(0, 1)) {}

  // After ScoreToImpute.
  double GatedProbability(const Frame& frame, int copy, int row) const {
    return outcome_weights().vary() ? std::exp(LinesOf(kGate, frame)[copy][row])
                                    : *Parameters(frame, copy);
  }

  virtual RowSource SourceOf(const Block& block, int row) const = 0;
  virtual void DrawGated(Draw& draw) const = 0;
  // Reports the gate's own prediction for a row whose first cell is missing. Returns the share of
  // the row's weight that is left for the child.
  virtual double ImputeOwnShare(const Frame& frame, int copy, int row, double weight,
                                Imputer& imputer) const = 0;

 private:
  static double LogDensity(RowSource source, double gated, double passed) {
    if (source == RowSource::kUnknown) return 0;
    if (source == RowSource::kPassed) return passed;
    if (source == RowSource::kGated || passed == kImpossible) return gated;
    return std::max(gated, passed) + std::log1p(std::exp(-std::abs(gated - passed)));
  }

  static double ShareOfChild(RowSource source, double if_either) {
    if (source == RowSource::kEither) return if_either;
    return source == RowSource::kPassed ? 1 : 0;
  }

  Tile ClearLines(const Frame& frame) const {
    const Tile lines = Lines(frame);
    for (int c = 0; c < lines.lines; ++c) std::fill_n(lines[c], frame.block.rows, 0.0);
    return lines;
  }

  // Adds the gate's log-densities to `scores`, and turns the child's scores into its shares.
  void AddLogDensities(const Frame& frame, Tile scores) const {
    const Tile lines = Lines(frame);
    outcome_weights().WriteLogs(frame, OutcomeLines(frame));
    const Tile log_passed = LinesOf(kChild, frame);
    const Tile log_gated = LinesOf(kGate, frame);
    for (int i = 0; i < frame.block.rows; ++i) {
      const RowSource source = SourceOf(frame.block, i);
      for (int c = 0; c < lines.lines; ++c) {
        const double passed = log_passed[c][i] + lines[c][i];
        const double total = LogDensity(source, log_gated[c][i], passed);
        scores[c][i] += total;
        if (source == RowSource::kEither)
          lines[c][i] = total > kImpossible ? std::exp(passed - total) : 0;
      }
    }
  }

  // Adds the rows to the gate's own statistics, and turns the child's shares into its weights.
  // Returns their sum for each copy.
  std::vector<double> CountRows(const Frame& frame, ConstTile weights) const {
    const Tile lines = Lines(frame);
    std::vector<double> totals(lines.lines);
    const Tile passed = LinesOf(kChild, frame);
    const Tile gated = LinesOf(kGate, frame);
    for (int i = 0; i < frame.block.rows; ++i) {
      const RowSource source = SourceOf(frame.block, i);
      for (int c = 0; c < lines.lines; ++c) {
        const double share = ShareOfChild(source, lines[c][i]);
        const double weight = source == RowSource::kUnknown ? 0 : weights[c][i];
        totals[c] += passed[c][i] = lines[c][i] = weight * share;
        Statistics(frame)[c][kWeight] += weight;
        Statistics(frame)[c][kGatedWeight] += gated[c][i] = weight * (1 - share);
      }
    }
    outcome_weights().AccumulateRows(frame, OutcomeLines(frame));
    return totals;
  }

  Tile Lines(const Frame& frame) const {
    return {.data = frame.scratch + place().scratch.offset, .lines = place().copies};
  }
  Tile OutcomeLines(const Frame& frame) const {
    return Lines(frame).Lines(place().copies, kOutcomes * place().copies);
  }
  Tile LinesOf(Outcome outcome, const Frame& frame) const {
    return OutcomeLines(frame).Lines(outcome * place().copies, place().copies);
  }

  const Node* child_;
};

class Optional final : public Gate {
 public:
  explicit Optional(NodeConfig& config) : Gate(config) {}

 private:
  RowSource SourceOf(const Block& block, int row) const override {
    for (int input = place().first_input; input < place().end_input; ++input) {
      if (!block.inputs[input].is_predictor && !block.IsMissing(input, row))
        return RowSource::kPassed;
    }
    return RowSource::kGated;
  }

  // Cells are missing until they are drawn.
  void DrawGated(Draw& /*draw*/) const override {}
  double ImputeOwnShare(const Frame& /*frame*/, int /*copy*/, int /*row*/, double /*weight*/,
                        Imputer& /*imputer*/) const override {
    return 1;
  }
};

class ZeroInflated final : public Gate {
 public:
  explicit ZeroInflated(NodeConfig& config) : Gate(config) {
    ForEachNode(config.spec(), [this](const v1::ModelSpec& node) {
      if (FamilyOf(node).is_discrete) at_zero_ = RowSource::kEither;
      has_covariates_ = has_covariates_ || HasCovariates(node);
      lags_ = std::max(lags_, LagsOf(node));
    });
  }

 private:
  RowSource SourceOf(const Block& block, int row) const override {
    const double x = block.NumberAt(Input(), row);
    if (std::isnan(x) || LacksCovariate(block, row)) return RowSource::kUnknown;
    return x == 0 ? at_zero_ : RowSource::kPassed;
  }

  void DrawGated(Draw& draw) const override { draw.Set(Input(), {.number = 0}); }

  double ImputeOwnShare(const Frame& frame, int copy, int row, double weight,
                        Imputer& imputer) const override {
    if (LacksCovariate(frame.block, row)) return 0;
    const double probability = GatedProbability(frame, copy, row);
    if (weight * probability > 0)
      imputer.AddNumber(Input(), frame.block.offset + row, weight * probability, 0);
    return 1 - probability;
  }

  // The child's covariates count too. Without its density, a row would tell the gate only whether
  // it is zero, and only a row that is not would count.
  bool LacksCovariate(const Block& block, int row) const {
    if (!has_covariates_) return false;
    if (row >= block.real_rows) return true;
    const int64_t cell = block.offset + row;
    for (int j = Input(1); j < place().end_input; ++j) {
      const BoundInput& input = block.inputs[j];
      if (!input.is_predictor) continue;
      if (input.source != block.inputs[Input()].source) {
        if (input.IsMissing(cell) || input.IsUnseen(cell)) return true;
        continue;
      }
      // A lagged input is the column itself.
      for (int64_t earlier = std::max<int64_t>(cell - lags_, 0); earlier < cell; ++earlier) {
        if (input.IsMissing(earlier)) return true;
      }
    }
    return false;
  }

  RowSource at_zero_ = RowSource::kGated;
  bool has_covariates_ = false;
  int lags_ = 0;
};

absl::Status CheckZeroInflated(const v1::ModelSpec& spec) {
  EMFOLD_RETURN_IF_ERROR(CheckAveragesOfWeights(spec, "zero_probability"));
  const v1::ModelSpec* first = nullptr;
  bool suits = true;
  bool hides_missing = false;
  ForEachNode(spec, [&](const v1::ModelSpec& node) {
    hides_missing = hides_missing || FamilyOf(node).gate == Family::Gate::kMissing;
    suits = suits && !FamilyOf(node).has_steps();
    if (node.columns().empty()) return;
    if (first == nullptr) first = &node;
    suits = suits && !FamilyOf(node).reads_labels && CountDescribedColumns(node) == 1 &&
            node.columns(0).name() == first->columns(0).name();
  });
  if (hides_missing) return BadInput("it passes no missing cell on; put optional outside it");
  return suits ? absl::OkStatus()
               : BadInput("it takes a model of one numeric column; wrap each column separately");
}

std::vector<ParameterInfo> OptionalParameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "missing_probability",
           .role = ParameterRole::kWeights,
           .domain = Domain::kProbability}};
}

std::vector<ParameterInfo> ZeroInflatedParameters(const v1::ModelSpec& spec) {
  return WithPredictorsOfWeights(spec, {{.name = "zero_probability",
                                         .role = ParameterRole::kWeights,
                                         .domain = Domain::kProbability}});
}

}  // namespace

double GatedWeight(const double* statistics) { return statistics[kGatedWeight]; }

Family OptionalFamily() {
  return {.name = "optional",
          .kind = Family::Kind::kWrapper,
          .parameters = OptionalParameters,
          .make = Make<Optional>,
          .gate = Family::Gate::kMissing,
          .support = "a missing_probability that allows it"};
}

Family ZeroInflatedFamily() {
  return {.name = "zero_inflated",
          .kind = Family::Kind::kWrapper,
          .parameters = ZeroInflatedParameters,
          .make = Make<ZeroInflated>,
          .settings = {kGivenSetting},
          .gate = Family::Gate::kZero,
          .check = CheckZeroInflated,
          .admits = [](double cell, const v1::ModelSpec&) { return cell == 0; },
          .support = "a zero_probability that allows it"};
}

}  // namespace emfold
