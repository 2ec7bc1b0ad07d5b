#include "worker/model/imputing/row_integral.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace emfold {
namespace {

// The most slices for one missing predictor, and the most for the product over those of a row.
constexpr double kMaxSlices = 256;
constexpr double kMaxSlicesOfRow = 1024;

Tile TileOf(AlignedVector<double>& values) {
  return {.data = values.data(), .lines = static_cast<int>(values.size() / kLineStride)};
}

}  // namespace

RowIntegral::RowIntegral(LinkedRecords& links, const Node& record, CellWindow& window,
                         const Frame& frame, int row, Imputer& imputer)
    : links_(links), record_(links.At(record)), window_(window), imputer_(imputer), frame_(frame) {
  frame_.block.offset += row;
  frame_.block.real_rows = 1;
  frame_.block.rows = kRowGroup;
  for (const int input : record_.predictors) {
    if (IsMissing(input)) missing_predictors_.insert(SourceOf(input));
  }
  const auto missing = static_cast<double>(missing_predictors_.size());
  slices_ = static_cast<int>(std::min(std::pow(kMaxSlicesOfRow, 1 / missing), kMaxSlices));
}

double RowIntegral::LogDensity(int copy) { return LogTotal(HypothesesOf(copy)); }

void RowIntegral::Impute(ConstTile weights) {
  // By node, in a fixed order.
  std::map<int, AlignedVector<double>> of_independent;
  for (int copy = 0; copy < weights.lines; ++copy) {
    const Hypotheses hypotheses = weights[copy][0] > 0 ? HypothesesOf(copy) : Hypotheses();
    const double log_total = LogTotal(hypotheses);
    for (const Hypothesis& each : hypotheses) {
      const double weight = weights[copy][0] * std::exp(each.log_probability - log_total);
      if (!std::isnormal(weight)) continue;
      Report(each, weight);
      for (const Unit* unit : each.evaluated)
        WindowFor(*unit, each).Impute(*unit, frame_, weight, imputer_);
      for (const Unit* unit : each.independent) {
        AlignedVector<double>& lines = of_independent[unit->node->place().index];
        lines.resize(unit->node->place().copies * kLineStride, 0);
        TileOf(lines)[unit->copy][0] += weight;
      }
    }
  }
  for (auto& [index, lines] : of_independent) {
    const Node& node = *links_.bound().model().nodes()[index];
    // Impute reads the scratch that scoring leaves, which must be this row's.
    ScoreAfresh(node);
    node.generative().Impute(frame_, TileOf(lines), imputer_);
  }
}

const EncodedColumn* RowIntegral::SourceOf(int input) const {
  return frame_.block.inputs[input].source;
}

bool RowIntegral::IsMissing(int input) const { return frame_.block.IsMissing(input, 0); }

Hypotheses RowIntegral::HypothesesOf(int copy) {
  return Extend(*record_.copies[copy], {Hypothesis()});
}

Hypotheses RowIntegral::Extend(const Unit& unit, Hypotheses hypotheses) {
  const Family& family = *unit.family;
  if (!ReadsMissingPredictor(unit)) return ExtendByIndependent(unit, std::move(hypotheses));
  if (HasCovariates(*unit.spec)) {
    return record_.is_linear && IsGaussianLine(unit)
               ? ExtendByEquations(unit, 1, std::move(hypotheses))
               : ExtendAtMeans(unit, std::move(hypotheses));
  }
  if (family.kind == Family::Kind::kProduct) {
    for (const int field : links_.OrderOf(unit))
      hypotheses = Extend(ChildOf(unit, field), std::move(hypotheses));
    return hypotheses;
  }
  if (family.kind == Family::Kind::kChoice) return ExtendByMixture(unit, hypotheses);
  if (family.gate != Family::Gate::kNone) return ExtendByGate(unit, std::move(hypotheses));
  if (family.kind == Family::Kind::kScalar && !record_.is_linear)
    return ExtendBySlices(unit, links_.SlicesOf(unit, frame_, slices_, /*of_cell=*/true),
                          hypotheses);
  if (unit.Find(ParameterRole::kDegreesOfFreedom) != nullptr) return ExtendByT(unit, hypotheses);
  if (family.equations != nullptr) return ExtendByEquations(unit, 1, std::move(hypotheses));
  if (family.kind == Family::Kind::kScalar)
    return ExtendBySlices(unit, links_.SlicesOf(unit, frame_, slices_, /*of_cell=*/true),
                          hypotheses);
  // Any other family cannot be integrated, so the regression still lacks its predictor.
  return ExtendByIndependent(unit, std::move(hypotheses));
}

bool RowIntegral::ReadsMissingPredictor(const Unit& unit) const {
  const Placement& place = unit.node->place();
  for (int input = place.first_input; input < place.end_input; ++input) {
    if (missing_predictors_.contains(SourceOf(input))) return !unit.family->has_steps();
  }
  return false;
}

const Unit& RowIntegral::ChildOf(const Unit& unit, int k) const {
  return links_.tree().ChildOf(unit, k);
}

Hypotheses RowIntegral::ExtendByIndependent(const Unit& unit, Hypotheses hypotheses) {
  if (!scores_.contains(unit.node)) ScoreAfresh(*unit.node);
  const double log_density = TileOf(scores_[unit.node])[unit.copy][0];
  for (Hypothesis& each : hypotheses) {
    each.log_probability += log_density;
    each.independent.push_back(&unit);
  }
  return hypotheses;
}

Hypotheses RowIntegral::ExtendAtMeans(const Unit& unit, Hypotheses hypotheses) {
  const Placement& place = unit.node->place();
  for (int input = place.first_input; input < place.end_input; ++input) {
    const bool is_length = links_.bound().model().inputs()[input].use.as_lengths;
    if (is_length || frame_.block.IsNested(input))
      return ExtendByIndependent(unit, std::move(hypotheses));
  }
  for (Hypothesis& each : hypotheses) {
    each.log_probability += WindowFor(unit, each).LogDensity(unit, frame_);
    each.evaluated.push_back(&unit);
  }
  return hypotheses;
}

DrawnCell RowIntegral::ValueOf(const Hypothesis& hypothesis, int unknown) const {
  const auto [input, slice] = hypothesis.unknowns[unknown];
  if (slice == nullptr || slice->category < 0) return {.number = hypothesis.values.mean(unknown)};
  return {.label = &links_.bound().model().inputs()[input].categories().Get(slice->category)};
}

const CellWindow& RowIntegral::WindowFor(const Unit& unit, const Hypothesis& hypothesis) {
  const std::vector<Input>& inputs = links_.bound().model().inputs();
  const Placement& place = unit.node->place();
  for (int input = place.first_input; input < place.end_input; ++input) {
    const int lag = inputs[input].covariate.lag;
    const int64_t at = frame_.block.offset - lag;
    DrawnCell cell = at < 0 ? DrawnCell() : ReadCell(links_.bound(), input, at);
    for (int n = 0; n < hypothesis.values.size() && lag == 0; ++n) {
      if (SourceOf(hypothesis.unknowns[n].input) == SourceOf(input)) cell = ValueOf(hypothesis, n);
    }
    window_.Set(input, cell);
  }
  return window_;
}

void RowIntegral::ScoreAfresh(const Node& node) {
  AlignedVector<double>& lines = scores_[&node];
  lines.assign(node.place().copies * kLineStride, 0);
  node.generative().ScoreToImpute(frame_, TileOf(lines), imputer_);
}

Hypotheses RowIntegral::ExtendByMixture(const Unit& unit, const Hypotheses& hypotheses) {
  const double* weights = unit.Values(ParameterRole::kWeights, frame_.parameters);
  Hypotheses branches;
  for (int k = 0; k < unit.spec->children_size(); ++k)
    Append(Extend(ChildOf(unit, k), Weighted(hypotheses, weights[k])), branches);
  return branches;
}

Hypotheses RowIntegral::ExtendByGate(const Unit& unit, Hypotheses hypotheses) {
  const double probability = *unit.Values(ParameterRole::kWeights, frame_.parameters);
  if (unit.family->gate == Family::Gate::kZero) {
    // The gate's own column is not the missing predictor, so its child depends on that.
    if (!missing_predictors_.contains(SourceOf(unit.node->place().first_input)))
      return ExtendAtMeans(unit, std::move(hypotheses));
    static const auto& zero = *new std::vector<NormalSlice>{{.probability = 1, .mean = 0}};
    Hypotheses branches = ExtendBySlices(unit, zero, Weighted(hypotheses, probability));
    Append(Extend(ChildOf(unit, 0), Weighted(std::move(hypotheses), 1 - probability)), branches);
    return branches;
  }
  bool is_absent = true;
  const Placement& place = unit.node->place();
  for (int input = place.first_input; input < place.end_input; ++input)
    is_absent = is_absent && (frame_.block.inputs[input].is_predictor || IsMissing(input));
  return Extend(ChildOf(unit, 0),
                Weighted(std::move(hypotheses), is_absent ? probability : 1 - probability));
}

Hypotheses RowIntegral::ExtendByT(const Unit& unit, const Hypotheses& hypotheses) {
  Hypotheses branches;
  for (const NormalSlice& scale : links_.SlicesOf(unit, frame_, slices_, /*of_cell=*/false))
    Append(ExtendByEquations(unit, scale.mean, Weighted(hypotheses, scale.probability)), branches);
  return branches;
}

Hypotheses RowIntegral::ExtendByEquations(const Unit& unit, double variance_factor,
                                          Hypotheses hypotheses) {
  const int first_input = unit.node->place().first_input;
  for (const LinearEquation& equation : links_.EquationsOf(unit, frame_)) {
    const int input = first_input + equation.column;
    for (Hypothesis& each : hypotheses) {
      std::optional<JointNormal::Combination> cell = AsCombination(equation, first_input, each);
      if (!cell) continue;
      cell->noise_variance = variance_factor * equation.variance;
      if (IsMissing(input)) {
        each.unknowns.push_back({.input = input});
        each.values.Add(*cell);
      } else {
        each.log_probability += each.values.Observe(*cell, frame_.block.NumberAt(input, 0));
      }
    }
  }
  return hypotheses;
}

std::optional<JointNormal::Combination> RowIntegral::AsCombination(
    const LinearEquation& equation, int first_input, const Hypothesis& hypothesis) const {
  JointNormal::Combination combination = {.constant = equation.mean,
                                          .slopes = std::vector<double>(hypothesis.values.size())};
  for (const LinearEquation::Term& term : equation.terms) {
    const int input = first_input + term.column;
    if (!IsMissing(input)) {
      combination.constant += term.slope * (frame_.block.NumberAt(input, 0) - term.centre);
      continue;
    }
    const auto unknown =
        std::ranges::find(hypothesis.unknowns, SourceOf(input),
                          [this](const auto& each) { return SourceOf(each.input); });
    if (unknown == hypothesis.unknowns.end()) return std::nullopt;
    combination.constant -= term.slope * term.centre;
    combination.slopes[unknown - hypothesis.unknowns.begin()] = term.slope;
  }
  return combination;
}

Hypotheses RowIntegral::ExtendBySlices(const Unit& unit, const std::vector<NormalSlice>& slices,
                                       const Hypotheses& hypotheses) {
  Hypotheses branches;
  for (const NormalSlice& slice : slices) {
    for (Hypothesis& each : Weighted(hypotheses, slice.probability)) {
      each.unknowns.push_back({.input = unit.node->place().first_input, .slice = &slice});
      each.values.Add({.constant = slice.mean,
                       .slopes = std::vector<double>(each.values.size()),
                       .noise_variance = slice.variance});
      branches.push_back(std::move(each));
    }
  }
  return branches;
}

void RowIntegral::Report(const Hypothesis& hypothesis, double weight) const {
  const int64_t cell = frame_.block.offset;
  for (int n = 0; const auto [input, slice] : hypothesis.unknowns) {
    const Input& described = links_.bound().model().inputs()[input];
    const Family& family = *described.family;
    const double mean = hypothesis.values.mean(n++);
    if (family.reads_labels) {
      std::vector<double> certain(described.spec->categories_size());
      certain[slice->category] = 1;
      imputer_.AddLabels(input, cell, weight, imputer_.Keep(certain));
      continue;
    }
    // A slice's normal reaches beyond the edge of the support.
    const bool is_outside =
        slice != nullptr && family.admits != nullptr &&
        !family.admits(family.is_discrete ? std::round(mean) : mean, *described.spec);
    imputer_.AddNumber(input, cell, weight, is_outside ? slice->mean : mean);
  }
}

}  // namespace emfold
