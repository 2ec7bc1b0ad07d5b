#include "worker/model/imputing/leaf_sampler.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "worker/base/aligned_vector.h"
#include "worker/model/imputing/random_choices.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

// Keeps the mean of each missing number, and draws each missing label.
class Predictions final : public Imputer {
 public:
  struct Label {
    double weight = 0;
    int category = 0;
  };

  explicit Predictions(KeyedRandom random) : random_(random) {}

  void AddNumber(int input, int64_t /*cell*/, double /*weight*/, double mean) override {
    means_[input] = mean;
  }
  void AddAngle(int /*input*/, int64_t /*cell*/, double /*weight*/, double /*angle*/) override {}
  // Each distribution replaces the earlier ones' label with its share of the weight so far.
  void AddLabels(int /*input*/, int64_t cell, double weight,
                 std::span<const double> probabilities) override {
    Label& label = labels_[cell];
    label.weight += weight;
    if (random_.Uniform() * label.weight < weight)
      label.category = DrawIndex(probabilities, random_);
  }
  std::span<const double> Keep(std::span<const double> values) override { return values; }
  bool filters() const override { return false; }

  // By input.
  const std::map<int, double>& means() const { return means_; }
  // By cell.
  const std::map<int64_t, Label>& labels() const { return labels_; }

 private:
  KeyedRandom random_;
  std::map<int, double> means_;
  std::map<int64_t, Label> labels_;
};

bool IsDirichlet(const Family& family) { return family.name == "dirichlet"; }

// The missing shares of a Dirichlet divide what the known ones leave, independently of those.
void ConditionShares(const std::map<int, DrawnCell>& cells, std::map<int, DrawnCell>& drawn) {
  double left = 1;
  double of_missing = 0;
  for (const auto& [input, cell] : drawn) {
    if (cells.at(input).is_missing()) {
      of_missing += cell.number;
    } else {
      left -= cells.at(input).number;
    }
  }
  for (auto& [input, cell] : drawn) cell.number *= std::max(left, 0.0) / of_missing;
}

}  // namespace

bool CanDrawPart(const Family& family) {
  return family.kind != Family::Kind::kVector || family.equations != nullptr || IsDirichlet(family);
}

LeafSampler::LeafSampler(const BoundModel& bound)
    : model_(bound.model()), window_(bound), columns_(model_.inputs().size()) {
  for (int input = 0; input < std::ssize(columns_); ++input)
    targets_.push_back({.column = input, .level = 0, .is_described = false, .is_given = true});
}

void LeafSampler::Fill(const Unit& unit, const Frame& row, Completion& completion) {
  if (unit.family->steps == Family::Steps::kInOrder) {
    FillChain(unit, row, completion);
    return;
  }
  if (unit.family->has_steps()) {
    FillTokens(unit, row, completion);
    return;
  }
  Cells cells;
  for (int j = unit.node->place().first_input; j < unit.node->place().end_input; ++j) {
    const Input& input = model_.inputs()[j];
    cells[j] = ReadCell(input, row.block.inputs[j], row.block.offset - input.covariate.lag);
  }
  Cells drawn = Simulate(unit, row, cells, completion.random);
  const auto is_known = [&cells](const auto& each) { return !cells.at(each.first).is_missing(); };
  if (std::ranges::any_of(drawn, is_known)) {
    if (IsDirichlet(*unit.family)) {
      ConditionShares(cells, drawn);
    } else {
      ConditionNormal(unit, row, cells, drawn);
    }
  }
  for (const auto& [input, value] : drawn) {
    if (row.block.IsMissing(input, 0))
      completion.cells.push_back({.input = input, .cell = row.block.offset, .value = value});
  }
}

LeafSampler::Cells LeafSampler::Simulate(const Unit& unit, const Frame& row, const Cells& cells,
                                         KeyedRandom& random) {
  bool has_lags = true;
  for (const auto& [j, cell] : cells) {
    const Input& input = model_.inputs()[j];
    columns_[j].cell = input.is_predictor ? cell : DrawnCell();
    has_lags = has_lags && (input.covariate.lag == 0 || !cell.is_missing());
  }
  Draw draw(row.parameters, row.coefficients, KeyedRandom(random()), /*length=*/0, targets_,
            columns_);
  // At step 0 a node draws its own lags, as it does at the start of a sampled sequence.
  draw.AtStep(has_lags ? 1 : 0, [&] { unit.node->generative().Sample(unit.copy, draw); });
  Cells drawn;
  for (const auto& [j, cell] : cells) {
    if (!model_.inputs()[j].is_predictor && !columns_[j].cell.is_missing())
      drawn[j] = columns_[j].cell;
  }
  return drawn;
}

void LeafSampler::ConditionNormal(const Unit& unit, const Frame& row, const Cells& cells,
                                  Cells& drawn) {
  Cells twin = cells;
  int known = 0;
  for (const auto& [input, cell] : drawn) {
    if (cells.at(input).is_missing()) continue;
    twin[input] = cell;
    ++known;
  }
  const Conditional real = ConditionOn(unit, row, cells);
  const Conditional simulated = ConditionOn(unit, row, twin);
  const double* df = unit.Values(ParameterRole::kDegreesOfFreedom, row.parameters);
  const double log_ratio = simulated.log_density_of_known - real.log_density_of_known;
  const double stretch = df == nullptr ? 1 : std::exp(log_ratio / (*df + known));
  for (const auto& [input, centre] : simulated.means) {
    const auto mean = real.means.find(input);
    if (mean == real.means.end()) continue;
    double& number = drawn[input].number;
    number = mean->second + (stretch * (number - centre));
  }
}

LeafSampler::Conditional LeafSampler::ConditionOn(const Unit& unit, const Frame& row,
                                                  const Cells& cells) {
  for (const auto& [input, cell] : cells) window_.Set(input, cell);
  Predictions predictions(KeyedRandom(/*seed=*/0));
  window_.Impute(unit, row, /*weight=*/1, predictions);
  return {.means = predictions.means(), .log_density_of_known = window_.LogDensity(unit, row)};
}

// Each gap of a Markov chain is a bridge between the known labels at its ends.
void LeafSampler::FillChain(const Unit& unit, const Frame& row, Completion& completion) const {
  const int input = unit.node->place().first_input;
  const BoundInput& labels = row.block.inputs[input];
  const Range cells = row.block.CellsOf(input, 0);
  const int64_t size = unit.spec->categories_size();
  // Line 0 is the initial distribution, and line c has the transitions from category c.
  const ConstTile table = {
      .data = unit.Parameters(row.parameters), .lines = static_cast<int>(size) + 1, .stride = size};
  const auto transitions = [&](int64_t /*step*/) {
    return std::vector<double>(table[1], table[1] + (size * size));
  };
  for (int64_t begin = cells.begin, end = begin; begin < cells.end; begin = ++end) {
    while (end < cells.end && labels.CategoryOf(end) == 0) ++end;
    if (end == begin) continue;
    std::vector<std::vector<double>> evidence(end - begin, std::vector<double>(size));
    for (int k = 0; end < cells.end && k < size; ++k)
      evidence.back()[k] = std::log(table[k + 1][labels.CategoryOf(end) - 1]);
    const double* first = table[begin > cells.begin ? labels.CategoryOf(begin - 1) : 0];
    const std::vector<int> path = DrawPath({first, static_cast<size_t>(size)}, std::move(evidence),
                                           transitions, completion.random);
    for (int64_t t = 0; t < std::ssize(path); ++t) {
      if (!labels.IsMissing(begin + t)) continue;
      completion.cells.push_back(
          {.input = input, .cell = begin + t, .value = LabelOf(input, path[t])});
    }
  }
}

// The tokens of a list are independent, under lda given the document's shares of the topics.
void LeafSampler::FillTokens(const Unit& unit, const Frame& row, Completion& completion) const {
  const Placement& place = unit.node->place();
  AlignedVector<double> values(place.copies * kLineStride, 0);
  const Tile lines = {.data = values.data(), .lines = place.copies};
  // Impute reads the scratch that scoring leaves.
  unit.node->Score(row, lines);
  std::ranges::fill(values, 0.0);
  lines[unit.copy][0] = 1;
  const KeyedRandom random(completion.random());
  Predictions predictions(random);
  unit.node->generative().Impute(row, lines, predictions);
  const int input = place.first_input;
  for (const auto& [cell, label] : predictions.labels()) {
    if (!row.block.inputs[input].IsMissing(cell)) continue;
    completion.cells.push_back(
        {.input = input, .cell = cell, .value = LabelOf(input, label.category)});
  }
}

DrawnCell LeafSampler::LabelOf(int input, int category) const {
  return {.label = &model_.inputs()[input].categories().Get(category)};
}

}  // namespace emfold
