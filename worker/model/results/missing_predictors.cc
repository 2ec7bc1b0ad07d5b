#include "worker/model/results/missing_predictors.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "worker/base/aligned_vector.h"
#include "worker/model/combinators/columns.h"
#include "worker/model/results/joint_normal.h"

namespace emfold {
namespace {

// The most slices for one missing predictor, and the most for the product over those of a row.
constexpr double kMaxSlices = 256;
constexpr double kMaxSlicesOfRow = 1024;

// One choice of components and slices for a row, under which its missing cells are jointly normal.
struct Hypothesis {
  // A missing cell. They are in the order of `values`.
  struct Unknown {
    // The input that describes the cell.
    int input;
    // The slice that it lies in, if its family is not normal.
    const NormalSlice* slice = nullptr;
  };

  // The log of the joint density of the choices and of the observed cells.
  double log_probability = 0;
  std::vector<Unknown> unknowns;
  JointNormal values;
  // The chosen units that read no missing predictor, and so score and impute as usual.
  std::vector<const Unit*> independent;
  // The chosen units that were scored at the means of `values`.
  std::vector<const Unit*> evaluated;
};

using Hypotheses = std::vector<Hypothesis>;

Hypotheses Weighted(Hypotheses hypotheses, double probability) {
  if (probability <= 0) return {};
  for (Hypothesis& each : hypotheses) each.log_probability += std::log(probability);
  return hypotheses;
}

void Append(Hypotheses from, Hypotheses& to) { std::ranges::move(from, std::back_inserter(to)); }

double LogTotal(const Hypotheses& hypotheses) {
  double top = kImpossible;
  for (const Hypothesis& each : hypotheses) top = std::max(top, each.log_probability);
  if (top == kImpossible) return top;
  double sum = 0;
  for (const Hypothesis& each : hypotheses) sum += std::exp(each.log_probability - top);
  return top + std::log(sum);
}

Tile TileOf(AlignedVector<double>& values) {
  return {.data = values.data(), .lines = static_cast<int>(values.size() / kLineStride)};
}

// Whether a unit is a normal regression on plain numbers of its own row, which equations describe.
bool IsGaussianLine(const Unit& unit) {
  const auto is_plain = [](const Covariate& each) {
    return each.kind == Covariate::Kind::kPredictor && each.levels == nullptr && each.lag == 0;
  };
  return unit.family->equations != nullptr &&
         unit.Find(ParameterRole::kDegreesOfFreedom) == nullptr && HasPredictors(*unit.spec) &&
         std::ranges::all_of(CovariatesOf(*unit.spec), is_plain);
}

}  // namespace

// Integrates over the missing predictors of one row, under each copy of one bank of records.
class MissingPredictors::Row {
 public:
  Row(MissingPredictors& owner, const LinkedRecord& record, const Frame& frame, int row,
      Imputer& imputer)
      : owner_(owner), record_(record), imputer_(imputer), frame_(frame) {
    frame_.block.offset += row;
    frame_.block.real_rows = 1;
    frame_.block.rows = kRowGroup;
    for (const int input : record.predictors) {
      if (IsMissing(input)) missing_predictors_.insert(SourceOf(input));
    }
    const auto missing = static_cast<double>(missing_predictors_.size());
    slices_ = static_cast<int>(std::min(std::pow(kMaxSlicesOfRow, 1 / missing), kMaxSlices));
  }

  double LogDensity(int copy) { return LogTotal(HypothesesOf(copy)); }

  // `weights` has the row's weight under each copy, in its first column.
  void Impute(ConstTile weights) {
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
      const Node& node = *owner_.bound_.model().nodes()[index];
      // Impute reads the scratch that scoring leaves, which must be this row's.
      ScoreAfresh(node);
      node.generative().Impute(frame_, TileOf(lines), imputer_);
    }
  }

 private:
  const EncodedColumn* SourceOf(int input) const { return frame_.block.inputs[input].source; }
  bool IsMissing(int input) const { return frame_.block.IsMissing(input, 0); }

  Hypotheses HypothesesOf(int copy) { return Extend(*record_.copies[copy], {Hypothesis()}); }

  // Multiplies the hypotheses by the unit's density. It may branch them, or add unknowns.
  Hypotheses Extend(const Unit& unit, Hypotheses hypotheses) {
    const Family& family = *unit.family;
    if (!ReadsMissingPredictor(unit)) return ExtendByIndependent(unit, std::move(hypotheses));
    if (HasCovariates(*unit.spec)) {
      return record_.is_linear && IsGaussianLine(unit)
                 ? ExtendByEquations(unit, 1, std::move(hypotheses))
                 : ExtendAtMeans(unit, std::move(hypotheses));
    }
    if (family.kind == Family::Kind::kProduct) {
      for (const int field : owner_.OrderOf(unit))
        hypotheses = Extend(ChildOf(unit, field), std::move(hypotheses));
      return hypotheses;
    }
    if (family.kind == Family::Kind::kChoice) return ExtendByMixture(unit, hypotheses);
    if (family.gate != Family::Gate::kNone) return ExtendByGate(unit, std::move(hypotheses));
    if (family.kind == Family::Kind::kScalar && !record_.is_linear)
      return ExtendBySlices(unit, owner_.SlicesOf(unit, frame_, slices_, /*of_cell=*/true),
                            hypotheses);
    if (unit.Find(ParameterRole::kDegreesOfFreedom) != nullptr) return ExtendByT(unit, hypotheses);
    if (family.equations != nullptr) return ExtendByEquations(unit, 1, std::move(hypotheses));
    if (family.kind == Family::Kind::kScalar)
      return ExtendBySlices(unit, owner_.SlicesOf(unit, frame_, slices_, /*of_cell=*/true),
                            hypotheses);
    // Any other family cannot be integrated, so the regression still lacks its predictor.
    return ExtendByIndependent(unit, std::move(hypotheses));
  }

  bool ReadsMissingPredictor(const Unit& unit) const {
    const Placement& place = unit.node->place();
    for (int input = place.first_input; input < place.end_input; ++input) {
      if (missing_predictors_.contains(SourceOf(input))) return !unit.family->has_steps();
    }
    return false;
  }

  const Unit& ChildOf(const Unit& unit, int k) const {
    return *owner_.unit_of_.at(&unit.spec->children(k));
  }

  Hypotheses ExtendByIndependent(const Unit& unit, Hypotheses hypotheses) {
    if (!scores_.contains(unit.node)) ScoreAfresh(*unit.node);
    const double log_density = TileOf(scores_[unit.node])[unit.copy][0];
    for (Hypothesis& each : hypotheses) {
      each.log_probability += log_density;
      each.independent.push_back(&unit);
    }
    return hypotheses;
  }

  Hypotheses ExtendAtMeans(const Unit& unit, Hypotheses hypotheses) {
    const Placement& place = unit.node->place();
    for (int input = place.first_input; input < place.end_input; ++input) {
      const bool is_length = owner_.bound_.model().inputs()[input].use.as_lengths;
      if (is_length || frame_.block.IsNested(input))
        return ExtendByIndependent(unit, std::move(hypotheses));
    }
    for (Hypothesis& each : hypotheses) {
      each.log_probability += WindowFor(unit, each).LogDensity(unit, frame_);
      each.evaluated.push_back(&unit);
    }
    return hypotheses;
  }

  // The unit's cells in this row, with the hypothesis's values for the missing predictors.
  const CellWindow& WindowFor(const Unit& unit, const Hypothesis& hypothesis) {
    const std::vector<Input>& inputs = owner_.bound_.model().inputs();
    const Placement& place = unit.node->place();
    for (int input = place.first_input; input < place.end_input; ++input) {
      const int lag = inputs[input].covariate.lag;
      const int64_t at = frame_.block.offset - lag;
      DrawnCell cell = at < 0 ? DrawnCell() : ReadCell(owner_.bound_, input, at);
      for (int n = 0; n < hypothesis.values.size() && lag == 0; ++n) {
        const auto [described, slice] = hypothesis.unknowns[n];
        if (SourceOf(described) != SourceOf(input)) continue;
        cell = slice != nullptr && slice->category >= 0
                   ? DrawnCell{.label = &inputs[described].categories().Get(slice->category)}
                   : DrawnCell{.number = hypothesis.values.mean(n)};
      }
      owner_.window_->Set(input, cell);
    }
    return *owner_.window_;
  }

  void ScoreAfresh(const Node& node) {
    AlignedVector<double>& lines = scores_[&node];
    lines.assign(node.place().copies * kLineStride, 0);
    node.generative().ScoreToImpute(frame_, TileOf(lines), imputer_);
  }

  Hypotheses ExtendByMixture(const Unit& unit, const Hypotheses& hypotheses) {
    const double* weights = unit.Values(ParameterRole::kWeights, frame_.parameters);
    Hypotheses branches;
    for (int k = 0; k < unit.spec->children_size(); ++k)
      Append(Extend(ChildOf(unit, k), Weighted(hypotheses, weights[k])), branches);
    return branches;
  }

  Hypotheses ExtendByGate(const Unit& unit, Hypotheses hypotheses) {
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

  // A t distribution is a mixture of normal ones over a hidden scale.
  Hypotheses ExtendByT(const Unit& unit, const Hypotheses& hypotheses) {
    Hypotheses branches;
    for (const NormalSlice& scale : owner_.SlicesOf(unit, frame_, slices_, /*of_cell=*/false))
      Append(ExtendByEquations(unit, scale.mean, Weighted(hypotheses, scale.probability)),
             branches);
    return branches;
  }

  Hypotheses ExtendByEquations(const Unit& unit, double variance_factor, Hypotheses hypotheses) {
    const int first_input = unit.node->place().first_input;
    for (const LinearEquation& equation : owner_.EquationsOf(unit, frame_)) {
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

  // Writes an equation in the hypothesis's unknowns. Returns nothing if it needs a missing cell
  // that no node has described.
  std::optional<JointNormal::Combination> AsCombination(const LinearEquation& equation,
                                                        int first_input,
                                                        const Hypothesis& hypothesis) const {
    JointNormal::Combination combination = {
        .constant = equation.mean, .slopes = std::vector<double>(hypothesis.values.size())};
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

  static Hypotheses ExtendBySlices(const Unit& unit, const std::vector<NormalSlice>& slices,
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

  void Report(const Hypothesis& hypothesis, double weight) const {
    const int64_t cell = frame_.block.offset;
    for (int n = 0; const auto [input, slice] : hypothesis.unknowns) {
      const Input& described = owner_.bound_.model().inputs()[input];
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

  MissingPredictors& owner_;
  const LinkedRecord& record_;
  Imputer& imputer_;
  // Its block is this row alone.
  Frame frame_;
  absl::flat_hash_set<const EncodedColumn*> missing_predictors_;
  int slices_;
  // The row's log-densities under the nodes that read no missing predictor.
  std::map<const Node*, AlignedVector<double>> scores_;
};

MissingPredictors::MissingPredictors(const BoundModel& bound) : bound_(bound) {
  const auto lacks_cells = [](const BoundInput& input) {
    return input.is_predictor && input.may_be_missing;
  };
  if (std::ranges::none_of(bound.inputs(), lacks_cells)) return;
  window_.emplace(bound);
  for (const Unit& unit : bound.model().units()) {
    unit_of_[unit.spec] = &unit;
    if (unit.family->kind != Family::Kind::kProduct) continue;
    LinkedRecord& record = records_[unit.node];
    if (unit.copy == 0) {
      record.predictors = DescribedPredictors(unit);
      record.is_linear = IsLinearIn(record.predictors);
    }
    record.copies.push_back(&unit);
  }
}

std::vector<int> MissingPredictors::DescribedPredictors(const Unit& record) const {
  const Placement& place = record.node->place();
  absl::flat_hash_set<const EncodedColumn*> described;
  for (int j = place.first_input; j < place.end_input; ++j) {
    const Input& input = bound_.model().inputs()[j];
    if (!input.is_predictor && input.use.level == record.level)
      described.insert(bound_.inputs()[j].source);
  }
  std::vector<int> predictors;
  for (int j = place.first_input; j < place.end_input; ++j) {
    const BoundInput& input = bound_.inputs()[j];
    if (!input.is_predictor || bound_.model().inputs()[j].covariate.lag > 0) continue;
    if (described.erase(input.source) > 0) predictors.push_back(j);
  }
  return predictors;
}

bool MissingPredictors::IsLinearIn(const std::vector<int>& predictors) const {
  const auto source_of = [this](int input) { return bound_.inputs()[input].source; };
  for (const Unit& unit : bound_.model().units()) {
    if (unit.copy > 0 || IsGaussianLine(unit)) continue;
    const int end = unit.node->place().end_input;
    for (auto input = static_cast<int>(end - std::ssize(CovariatesOf(*unit.spec))); input < end;
         ++input) {
      if (std::ranges::count(predictors, source_of(input), source_of) > 0) return false;
    }
  }
  return true;
}

std::vector<int> MissingPredictors::RowsLackingPredictors(const Node& record,
                                                          const Block& block) const {
  const auto linked = records_.find(&record);
  std::vector<int> rows;
  for (int i = 0; linked != records_.end() && i < block.real_rows; ++i) {
    const auto is_missing = [&](int input) { return block.IsMissing(input, i); };
    if (std::ranges::any_of(linked->second.predictors, is_missing)) rows.push_back(i);
  }
  return rows;
}

// A Row overwrites the fields' scratch, so it comes before they score and after they impute.
void MissingPredictors::ScoreRecord(const Node& record, const Frame& frame, Tile scores,
                                    Imputer& imputer, absl::FunctionRef<void()> score_fields) {
  const std::vector<int> rows = RowsLackingPredictors(record, frame.block);
  std::vector<double> joint;
  joint.reserve(rows.size() * scores.lines);
  for (const int i : rows) {
    Row row(*this, records_.at(&record), frame, i, imputer);
    for (int c = 0; c < scores.lines; ++c) joint.push_back(scores[c][i] + row.LogDensity(c));
  }
  score_fields();
  for (auto next = joint.begin(); const int i : rows) {
    for (int c = 0; c < scores.lines; ++c) scores[c][i] = *next++;
  }
}

void MissingPredictors::ImputeRecord(const Node& record, const Frame& frame, ConstTile weights,
                                     Imputer& imputer,
                                     absl::FunctionRef<void(ConstTile)> impute_fields) {
  const std::vector<int> rows = RowsLackingPredictors(record, frame.block);
  if (rows.empty()) {
    impute_fields(weights);
    return;
  }
  AlignedVector<double> lines(weights.lines * kLineStride, 0);
  const Tile of_other_rows = TileOf(lines);
  for (int c = 0; c < weights.lines; ++c) {
    std::copy_n(weights[c], frame.block.rows, of_other_rows[c]);
    for (const int i : rows) of_other_rows[c][i] = 0;
  }
  impute_fields(of_other_rows);
  for (const int i : rows)
    Row(*this, records_.at(&record), frame, i, imputer).Impute(weights.Skip(i));
}

const std::vector<int>& MissingPredictors::OrderOf(const Unit& record) {
  const auto [entry, is_new] = orders_.try_emplace(&record);
  if (is_new) entry->second = DrawingOrder(*record.spec);
  return entry->second;
}

const std::vector<LinearEquation>& MissingPredictors::EquationsOf(const Unit& unit,
                                                                  const Frame& frame) {
  const auto [entry, is_new] = equations_.try_emplace(&unit);
  if (is_new) entry->second = unit.family->equations(*unit.spec, unit.Parameters(frame.parameters));
  return entry->second;
}

const std::vector<NormalSlice>& MissingPredictors::SlicesOf(const Unit& unit, const Frame& frame,
                                                            int count, bool of_cell) {
  const auto [entry, is_new] = slices_.try_emplace({&unit, count, of_cell});
  if (!is_new) return entry->second;
  const double* df = unit.Values(ParameterRole::kDegreesOfFreedom, frame.parameters);
  return entry->second = of_cell ? SliceDistribution(bound_.model(), unit, frame, count)
                                 : SliceHiddenScale(*df, count);
}

}  // namespace emfold
