#include "worker/model/results/cell_window.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "worker/base/aligned_vector.h"
#include "worker/data/cell_text.h"
#include "worker/model/results/step_states.h"

namespace emfold {

const google::protobuf::RepeatedPtrField<std::string>& LabelsOf(const Input& input,
                                                                const Covariate& covariate) {
  return covariate.levels != nullptr ? *covariate.levels : input.spec->categories();
}

DrawnCell ReadCell(const BoundModel& bound, int input, const Covariate& covariate, int64_t cell) {
  const BoundInput& cells = bound.inputs()[input];
  if (cells.codes == nullptr) return {.number = cells.numbers[cell]};
  const int category = cells.CategoryOf(cell);
  if (category == 0) return {};
  return {.label = &LabelsOf(bound.model().inputs()[input], covariate).Get(category - 1)};
}

CellWindow::CellWindow(const BoundModel& bound)
    : model_(bound.model()),
      covariates_(CovariateOfEachInput(model_)),
      cells_(covariates_.size()),
      inputs_(covariates_.size()) {
  for (const Covariate& each : covariates_) offset_ = std::max(offset_, each.lag);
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
      input.category_of_code.resize(1 + LabelsOf(model_.inputs()[j], covariates_[j]).size());
      std::iota(input.category_of_code.begin(), input.category_of_code.end(), 0);
    }
    cells.derived.assign(real.derived.size(), missing);
    for (const std::vector<double>& values : cells.derived) input.derived.push_back(values.data());
  }
}

void CellWindow::Set(int input, DrawnCell cell) {
  const Input& use = model_.inputs()[input];
  Cells& cells = cells_[input];
  const int at = offset_ - covariates_[input].lag;
  if (cells.numbers.empty()) {
    cells.codes[at] = 1 + IndexOfLabel(LabelsOf(use, covariates_[input]), cell);
    return;
  }
  const double number = cell.label == nullptr ? cell.number : ParseNumber(*cell.label);
  cells.numbers[at] = number;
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

double CellWindow::LogDensity(const Unit& unit, const Frame& frame, Imputer& imputer) const {
  const int copies = unit.node->place().copies;
  AlignedVector<double> values(copies * kLineStride, 0);
  const Tile scores = {.data = values.data(), .lines = copies};
  unit.node->generative().ScoreToImpute(FrameFor(unit, frame), scores, imputer);
  return scores[unit.copy][0];
}

void CellWindow::Impute(const Unit& unit, const Frame& frame, double weight,
                        Imputer& imputer) const {
  // Impute reads the scratch that scoring leaves.
  if (!std::isfinite(LogDensity(unit, frame, imputer))) return;
  const int copies = unit.node->place().copies;
  AlignedVector<double> values(copies * kLineStride, 0);
  const Tile weights = {.data = values.data(), .lines = copies};
  weights[unit.copy][0] = weight;
  unit.node->generative().Impute(FrameFor(unit, frame), weights, imputer);
}

}  // namespace emfold
