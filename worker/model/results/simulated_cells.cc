#include "worker/model/results/simulated_cells.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/text.h"
#include "worker/base/pausable_task.h"
#include "worker/data/cell_text.h"
#include "worker/model/imputing/cell_window.h"

namespace emfold {
namespace {

// For each column that the model describes, the first input that does so.
std::map<std::string, int> DescribedColumns(const Model& model) {
  std::map<std::string, int> described;
  for (int j = 0; const Input& input : model.inputs()) {
    if (!input.is_predictor) described.try_emplace(input.use.column, j);
    ++j;
  }
  return described;
}

// The columns inside an optional(...), each with the level of the rows that it may leave out.
std::map<std::string, int> OptionalColumns(const Model& model) {
  std::map<std::string, int> columns;
  for (const Unit& unit : model.units()) {
    if (unit.family->gate != Family::Gate::kMissing) continue;
    for (int j = unit.node->place().first_input; j < unit.node->place().end_input; ++j) {
      if (!model.inputs()[j].is_predictor) columns[model.inputs()[j].use.column] = unit.level;
    }
  }
  return columns;
}

// Draws one observation after another, each in the shape of the real one.
class ObservationDrawer {
 public:
  ObservationDrawer(const BoundModel& bound, std::span<const double> parameters)
      : bound_(bound), parameters_(parameters), coefficients_(bound.model().Prepare(parameters)) {
    const Model& model = bound.model();
    const std::map<std::string, int> described = DescribedColumns(model);
    const std::map<std::string, int> optional = OptionalColumns(model);
    for (const auto& [name, input] : described) {
      column_of_name_[name] = static_cast<int>(sources_.size());
      sources_.push_back({.input = input, .starts_missing = optional.contains(name)});
    }
    for (int j = 0; const Input& input : model.inputs()) {
      Draw::Target target = {.column = static_cast<int>(sources_.size()),
                             .level = input.use.level,
                             .is_described = described.contains(input.use.column)};
      if (target.is_described) {
        const Input& first = model.inputs()[described.at(input.use.column)];
        target.column = column_of_name_.at(input.use.column);
        target.level = std::min(target.level, first.use.level);
        if (input.covariate.lag > 0) target.kept_steps = LagsOf(*input.spec);
      } else {
        target.is_given = true;
        sources_.push_back({.input = j, .starts_missing = false});
      }
      targets_.push_back(target);
      ++j;
    }
    values_.resize(sources_.size());
  }

  // A cell that lacks a predictor is not drawn. It is not scored either, and keeps its real value
  // for the steps that read it as a lag.
  void DrawObservation(int64_t item, KeyedRandom random) {
    for (size_t c = 0; c < sources_.size(); ++c) Read(sources_[c], 0, item, values_[c]);
    Draw draw(parameters_.data(), coefficients_.data(), random, /*length=*/0, targets_, values_);
    draw.keeps_lengths = true;
    bound_.model().root().generative().Sample(0, draw);
  }

  // The place where each observation's draws for a described column appear.
  const DrawnValue& ValueOf(const std::string& column) const {
    return values_[column_of_name_.at(column)];
  }

 private:
  // Where a column of the Draw gets its real cells.
  struct Source {
    int input;
    bool starts_missing;
  };

  void Read(Source source, int level, int64_t item, DrawnValue& value) const {
    const BoundInput& real = bound_.inputs()[source.input];
    value.is_list = level < std::ssize(real.levels);
    if (!value.is_list) {
      value.cell = source.starts_missing ? DrawnCell() : ReadCell(bound_, source.input, item);
      return;
    }
    const Range steps = (*real.levels[level])[item];
    value.items.resize(steps.size());
    for (int64_t t = 0; t < steps.size(); ++t)
      Read(source, level + 1, steps.begin + t, value.items[t]);
  }

  const BoundModel& bound_;
  std::span<const double> parameters_;
  AlignedVector<double> coefficients_;
  std::map<std::string, int> column_of_name_;
  std::vector<Source> sources_;
  std::vector<Draw::Target> targets_;
  std::vector<DrawnValue> values_;
};

}  // namespace

std::optional<std::string> FindObstacleToSimulation(const Model& model) {
  const std::map<std::string, int> optional = OptionalColumns(model);
  for (const Input& input : model.inputs()) {
    const std::string column = Quoted(input.use.column);
    if (input.covariate.kind == Covariate::Kind::kCensoring)
      return "censored= does not say at which limits the exact cells would have been censored";
    if (input.use.as_lengths || (input.family->describes_length && !input.is_predictor))
      return absl::StrCat("the model describes the lengths of ", column,
                          ", which a replicate keeps");
    const auto gate = optional.find(input.use.column);
    if (gate != optional.end() && (input.is_predictor || input.use.level > gate->second))
      return absl::StrCat("optional(...) holds ", column, ", which is a sequence or a predictor");
  }
  return std::nullopt;
}

SimulationBytes BytesToSimulate(const Model& model, const Schema& schema) {
  const std::map<std::string, int> described = DescribedColumns(model);
  SimulationBytes bytes;
  for (const Input& input : model.inputs()) {
    const int64_t cells = std::max<int64_t>(schema.Column(input.use.column).cells(),
                                            CountRepeatedCells(schema, input.use));
    if (input.use.level > 0) bytes.temporary += cells * int64_t{sizeof(DrawnValue)};
    if (!described.contains(input.use.column)) continue;
    // A bag takes an entry for each cell, and a start for each list.
    const int64_t of_bags = input.family->steps == Family::Steps::kCounted ? 2 : 0;
    bytes.kept +=
        cells * int64_t{sizeof(double)} * (1 + std::ssize(input.family->derived) + of_bags);
  }
  return bytes;
}

SimulatedCells::SimulatedCells(BoundModel real) : real_(std::move(real)) {
  const Model& model = real_.model();
  const std::map<std::string, int> described = DescribedColumns(model);
  const std::map<std::string, int> optional = OptionalColumns(model);
  const Range items = {.begin = 0, .end = real_.shard().observations().size()};
  for (int j = 0; j < std::ssize(model.inputs()); ++j) {
    const Input& input = model.inputs()[j];
    if (!described.contains(input.use.column)) continue;
    Cells& cells = cells_.emplace_back();
    cells.input = j;
    cells.has_drawn_gaps = optional.contains(input.use.column);
    const int64_t padded = real_.inputs()[j].CellsOf(items).end + kRowGroup;
    if (input.use.as_labels) {
      cells.codes.resize(padded, kMissingCode);
      for (uint32_t code = 0; const std::string& label : input.categories())
        cells.code_of_label[label] = ++code;
    } else {
      cells.numbers.resize(padded, 0.0);
    }
    cells.derived.resize(real_.inputs()[j].derived.size());
  }
}

BoundModel SimulatedCells::Simulate(const BoundModel& generator, std::span<const double> parameters,
                                    KeyedRandom random) {
  ObservationDrawer drawer(generator, parameters);
  std::vector<const DrawnValue*> values;
  values.reserve(cells_.size());
  for (const Cells& cells : cells_)
    values.push_back(&drawer.ValueOf(real_.model().inputs()[cells.input].use.column));
  const Range observations = real_.shard().observations();
  for (int64_t item = 0; item < observations.size(); ++item) {
    PausableTask::PausePoint();
    drawer.DrawObservation(item, random.For(observations.begin + item));
    for (size_t c = 0; c < cells_.size(); ++c) Write(*values[c], 0, item, cells_[c]);
  }
  std::vector<BoundInput> inputs = real_.inputs();
  for (Cells& cells : cells_) inputs[cells.input] = Bind(cells);
  return real_.WithInputs(std::move(inputs));
}

void SimulatedCells::Write(const DrawnValue& value, int level, int64_t item, Cells& cells) const {
  const BoundInput& real = real_.inputs()[cells.input];
  if (level < std::ssize(real.levels)) {
    const Range steps = (*real.levels[level])[item];
    // A column that is drawn once for a sequence has that value at each of its steps.
    for (int64_t t = 0; t < steps.size(); ++t)
      Write(value.is_list ? value.items[t] : value, level + 1, steps.begin + t, cells);
    return;
  }
  const DrawnCell cell = real.IsMissing(item) && !cells.has_drawn_gaps ? DrawnCell() : value.cell;
  if (real.codes != nullptr) {
    cells.codes[item] = CodeOf(cell, cells);
  } else {
    cells.numbers[item] = cell.label == nullptr ? cell.number : ParseNumber(*cell.label);
  }
}

uint32_t SimulatedCells::CodeOf(DrawnCell cell, const Cells& cells) const {
  if (cell.is_missing()) return kMissingCode;
  if (cell.label != nullptr) {
    const auto found = cells.code_of_label.find(*cell.label);
    if (found != cells.code_of_label.end()) return found->second;
  }
  return 1 + IndexOfLabel(real_.model().inputs()[cells.input].categories(), cell);
}

BoundInput SimulatedCells::Bind(Cells& cells) const {
  const Input& input = real_.model().inputs()[cells.input];
  BoundInput bound = real_.inputs()[cells.input];
  bound.may_be_missing = bound.may_be_missing || bound.has_unseen_labels || cells.has_drawn_gaps;
  if (input.use.as_labels) {
    bound.codes = cells.codes.data();
    bound.category_of_code.resize(1 + input.categories().size());
    std::iota(bound.category_of_code.begin(), bound.category_of_code.end(), 0);
    bound.has_unseen_labels = bound.has_shared_categories = false;
  } else {
    bound.numbers = cells.numbers.data();
  }
  const double scale = RadiansPerUnit(*input.spec);
  for (size_t f = 0; f < cells.derived.size(); ++f) {
    PausableTask::PausePoint();
    cells.derived[f].resize(cells.numbers.size());
    std::ranges::transform(cells.numbers, cells.derived[f].begin(),
                           [&](double x) { return input.family->derived[f](scale * x); });
    bound.derived[f] = cells.derived[f].data();
  }
  if (bound.bags != nullptr) {
    cells.bags = Bags();
    FillBags(bound, cells.bags);
    bound.bags = &cells.bags;
  }
  return bound;
}

}  // namespace emfold
