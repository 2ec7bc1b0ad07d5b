#include "worker/model/coordinates.h"

#include <algorithm>
#include <cmath>

#include "worker/kernels/centred.h"

namespace emfold {
namespace {

// The mean squared distance between two cells of a standardised column.
constexpr double kCostOfOtherLabel = 2;

void ChargeOtherLabels(const uint32_t* codes, int rows, ConstTile seeds, Tile closeness) {
  for (int k = 0; k < closeness.lines; ++k) {
    const auto seed = static_cast<uint32_t>(seeds[k][0]);
    for (int i = 0; i < rows && seed != kMissingCode; ++i) {
      closeness[k][i] -= codes[i] != seed && codes[i] != kMissingCode ? kCostOfOtherLabel : 0;
    }
  }
}

// The lines start as zeros. A sequence with no cell gets NaN, and so is equally near every seed.
void Summarise(const BoundInput& input, Range cells, int row, Tile lines) {
  double present = 0;
  for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
    if (input.IsMissing(cell)) continue;
    ++present;
    if (input.codes == nullptr) {
      lines[0][row] += input.numbers[cell];
    } else {
      ++lines[input.CategoryOf(cell) % lines.lines][row];
    }
  }
  for (int j = 0; j < lines.lines; ++j) {
    const double mean = lines[j][row] / present;
    lines[j][row] = input.codes == nullptr ? mean : std::sqrt(mean);
  }
}

}  // namespace

Coordinates::Coordinates(const SeedLayout::Site& site, const Block& block, Scales scales)
    : rows_(block.rows) {
  int64_t lines = 0;
  for (const auto [input, width] : site.parts) lines += block.IsNested(input) ? width : 0;
  summaries_.resize(lines * kLineStride);
  Tile unused = {.data = summaries_.data()};
  for (const auto [input, width] : site.parts) {
    const bool has_labels = block.inputs[input].codes != nullptr;
    Axis axis = has_labels ? Axis()
                           : Axis{.mean = scales.means[input], .variance = scales.variances[input]};
    if (!block.IsNested(input)) {
      if (has_labels) axis.codes = block.Codes(input);
      if (!has_labels) axis.numbers = block.Numbers(input);
      axes_.push_back(axis);
      continue;
    }
    for (int i = 0; i < block.real_rows; ++i)
      Summarise(block.inputs[input], block.CellsOf(input, i), i, unused.Lines(0, width));
    for (int j = 0; j < width; ++j) {
      axis.numbers = {.values = unused[j], .rows = rows_, .may_be_missing = true};
      axes_.push_back(axis);
    }
    unused = unused.Lines(width, 0);
  }
}

void Coordinates::Measure(const double* seeds, Tile closeness) const {
  for (int k = 0; k < closeness.lines; ++k) std::fill_n(closeness[k], rows_, 0.0);
  ConstTile along = {.data = seeds, .lines = closeness.lines, .stride = std::ssize(axes_)};
  std::vector<double> values(static_cast<size_t>(closeness.lines) * kernels::kParabolaSize);
  const Tile parabolas = {
      .data = values.data(), .lines = closeness.lines, .stride = kernels::kParabolaSize};
  for (const Axis& axis : axes_) {
    if (axis.codes != nullptr) {
      ChargeOtherLabels(axis.codes, rows_, along, closeness);
    } else {
      for (int k = 0; k < closeness.lines; ++k) {
        parabolas[k][kernels::kCentre] = along[k][0];
        parabolas[k][kernels::kCurvature] = -1 / axis.variance;
      }
      kernels::AddParabolas(axis.numbers, parabolas, closeness);
    }
    along = along.Skip(1);
  }
}

void Coordinates::CopyRow(int row, double* seed) const {
  for (const Axis& axis : axes_) {
    const double value = axis.codes != nullptr ? axis.codes[row] : axis.numbers.values[row];
    *seed++ = std::isnan(value) ? axis.mean : value;
  }
}

}  // namespace emfold
