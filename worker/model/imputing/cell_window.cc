#include "worker/model/imputing/cell_window.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "proto/cpp/support/text.h"
#include "worker/base/aligned_vector.h"
#include "worker/data/cell_text.h"

namespace emfold {
namespace {

// Passes a window's reports on as those of one cell of the data.
class CellImputer final : public Imputer {
 public:
  CellImputer(Imputer& target, int64_t cell) : target_(target), cell_(cell) {}

  void AddNumber(int input, int64_t /*cell*/, double weight, double mean) override {
    target_.AddNumber(input, cell_, weight, mean);
  }
  void AddAngle(int input, int64_t /*cell*/, double weight, double angle) override {
    target_.AddAngle(input, cell_, weight, angle);
  }
  void AddLabels(int input, int64_t /*cell*/, double weight,
                 std::span<const double> probabilities) override {
    target_.AddLabels(input, cell_, weight, probabilities);
  }
  std::span<const double> Keep(std::span<const double> values) override {
    return target_.Keep(values);
  }
  bool filters() const override { return false; }

 private:
  Imputer& target_;
  int64_t cell_;
};

}  // namespace

bool HasWords(const Input& input) {
  const auto is_word = [](const std::string& label) {
    return FormatNumber(ParseNumber(label)) != label;
  };
  return input.use.as_labels && std::ranges::any_of(input.categories(), is_word);
}

DrawnCell ReadCell(const Input& input, const BoundInput& cells, int64_t cell) {
  if (cells.codes == nullptr) return {.number = cells.numbers[cell]};
  const int category = cells.CategoryOf(cell);
  if (category == 0) return {};
  return {.label = &input.categories().Get(category - 1)};
}

CellWindow::CellWindow(const BoundModel& bound)
    : model_(bound.model()), cells_(model_.inputs().size()), inputs_(model_.inputs().size()) {
  for (const Input& each : model_.inputs()) offset_ = std::max(offset_, each.covariate.lag);
  const std::vector<double> missing(offset_ + (2 * kRowGroup), DrawnCell().number);
  for (size_t j = 0; j < inputs_.size(); ++j) {
    const BoundInput& real = bound.inputs()[j];
    BoundInput& input = inputs_[j];
    Cells& cells = cells_[j];
    input.source = real.source;
    input.may_be_missing = true;
    input.is_predictor = real.is_predictor;
    if (real.codes == nullptr) {
      cells.numbers = missing;
      input.numbers = cells.numbers.data();
    } else {
      // Each code is its own category.
      cells.codes.assign(missing.size(), kMissingCode);
      input.codes = cells.codes.data();
      input.category_of_code.resize(1 + model_.inputs()[j].categories().size());
      std::iota(input.category_of_code.begin(), input.category_of_code.end(), 0);
    }
    cells.derived.assign(real.derived.size(), missing);
    for (const std::vector<double>& values : cells.derived) input.derived.push_back(values.data());
  }
}

void CellWindow::Set(int input, DrawnCell cell) {
  const Input& use = model_.inputs()[input];
  Cells& cells = cells_[input];
  const int at = offset_ - use.covariate.lag;
  if (cells.numbers.empty()) {
    cells.codes[at] = 1 + IndexOfLabel(use.categories(), cell);
    return;
  }
  const double number = cell.label == nullptr ? cell.number : ParseNumber(*cell.label);
  // A gate asks whether a lagged input has all the earlier cells.
  std::fill_n(cells.numbers.begin(), offset_ + 1, number);
  for (size_t f = 0; f < cells.derived.size(); ++f) {
    cells.derived[f][at] =
        std::isnan(number) ? number : use.family->derived[f](RadiansPerUnit(*use.spec) * number);
  }
}

Frame CellWindow::FrameFor(const Unit& unit, const Frame& frame) const {
  return frame.With({.inputs = inputs_,
                     .offset = offset_,
                     .level = unit.level,
                     .real_rows = 1,
                     .rows = kRowGroup});
}

double CellWindow::LogDensity(const Unit& unit, const Frame& frame) const {
  const int copies = unit.node->place().copies;
  AlignedVector<double> values(copies * kLineStride, 0);
  const Tile scores = {.data = values.data(), .lines = copies};
  unit.node->Score(FrameFor(unit, frame), scores);
  return scores[unit.copy][0];
}

void CellWindow::Impute(const Unit& unit, const Frame& frame, double weight,
                        Imputer& imputer) const {
  // Impute reads the scratch that scoring leaves.
  if (!std::isfinite(LogDensity(unit, frame))) return;
  const int copies = unit.node->place().copies;
  AlignedVector<double> values(copies * kLineStride, 0);
  const Tile weights = {.data = values.data(), .lines = copies};
  weights[unit.copy][0] = weight;
  CellImputer of_cell(imputer, frame.block.offset);
  unit.node->generative().Impute(FrameFor(unit, frame), weights, of_cell);
}

}  // namespace emfold
