#include "worker/model/predictors/design_block.h"

#include <algorithm>
#include <cmath>

#include "worker/kernels/lines.h"
#include "worker/kernels/products.h"

namespace emfold {

DesignBlock::DesignBlock(const Design& design, const Block& block, int end_input, Tile lines,
                         int extra)
    : design_(design),
      rows_(block.rows),
      dense_(lines.Lines(0, 1 + design.number_count() + extra)) {
  std::fill_n(dense_[0], rows_, 1.0);
  numbers_.reserve(design.numbers().size());
  for (const Design::Predictor& number : design.numbers())
    ReadNumber(block.inputs[end_input - number.from_end], block, number.lag);
  for (const Design::Predictor& factor : design.factors())
    ReadFactor(block.inputs[end_input - factor.from_end], block, factor.lag);
  for (int i = block.real_rows; i < rows_; ++i) Drop(i);
}

void DesignBlock::ReadNumber(const BoundInput& input, const Block& block, int lag) {
  if (block.offset >= lag) {
    numbers_.push_back(block.Stream(input.numbers) - lag);
  } else {
    std::vector<double>& copy = copies_.emplace_back(rows_);
    for (int i = 0; i < block.real_rows; ++i) {
      const int64_t cell = block.offset + i - lag;
      if (cell < 0) Drop(i);
      if (cell >= 0) copy[i] = input.numbers[cell];
    }
    numbers_.push_back(copy.data());
  }
  if (!input.may_be_missing) return;
  for (int i = 0; i < block.real_rows; ++i) {
    if (std::isnan(numbers_.back()[i])) Drop(i);
  }
}

void DesignBlock::ReadFactor(const BoundInput& input, const Block& block, int lag) {
  std::array<int32_t, kBlockRows>& levels = levels_.emplace_back();
  for (int i = 0; i < block.real_rows; ++i) {
    const int64_t cell = block.offset + i - lag;
    const int32_t category = cell < 0 ? 0 : input.CategoryOf(cell);
    if (category == 0) Drop(i);
    if (!IsDropped(i)) levels[i] = category - 1;
  }
}

void DesignBlock::Drop(int row) {
  if (IsDropped(row)) return;
  dense_[0][row] = 0;
  dropped_.push_back(row);
  for (std::array<int32_t, kBlockRows>& levels : levels_) levels[row] = 0;
}

void DesignBlock::Centre(const double* prepared) {
  for (int j = 0; j < design_.number_count(); ++j) {
    double* gaps = dense_[1 + j];
    kernels::Centre(numbers_[j], prepared[j], rows_, gaps);
    for (const int i : dropped_) gaps[i] = 0;
  }
}

void DesignBlock::Predict(const double* prepared, Tile outputs) const {
  for (int a = 0; a < outputs.lines; ++a) std::fill_n(outputs[a], rows_, 0.0);
  AddOutputs(prepared, outputs);
}

void DesignBlock::AddOutputs(const double* prepared, Tile outputs) const {
  const ConstTile coefficients = {
      .data = prepared + design_.number_count(), .lines = outputs.lines, .stride = design_.slots()};
  kernels::AddLinear(dense_.Lines(0, 1 + design_.number_count()), rows_, coefficients, outputs);
  for (size_t f = 0; f < levels_.size(); ++f) {
    for (int a = 0; a < outputs.lines; ++a) {
      const double* of_level = coefficients[a] + design_.factors()[f].first_slot - 1;
      for (int i = 0; i < rows_; ++i)
        outputs[a][i] += levels_[f][i] > 0 ? of_level[levels_[f][i]] : 0;
    }
  }
}

void DesignBlock::AddSums(ConstTile values, Tile sums) const {
  kernels::AccumulateDots(dense_.Lines(0, 1 + design_.number_count()), rows_, values, sums);
  for (size_t f = 0; f < levels_.size(); ++f) {
    for (int k = 0; k < values.lines; ++k) {
      double* of_level = sums[k] + design_.factors()[f].first_slot - 1;
      for (int i = 0; i < rows_; ++i) {
        if (levels_[f][i] > 0) of_level[levels_[f][i]] += values[k][i];
      }
    }
  }
}

}  // namespace emfold
