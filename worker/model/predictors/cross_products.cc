#include "worker/model/predictors/cross_products.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "worker/kernels/lines.h"
#include "worker/kernels/products.h"

namespace emfold {

CrossProducts::CrossProducts(const Design& design, int extra)
    : dense_(design.number_count() + extra),
      levels_(design.terms() - design.number_count()),
      size_(1 + ((int64_t{dense_} + levels_) * (1 + dense_))) {
  for (const Design::Predictor& factor : design.factors())
    first_level_.push_back(factor.first_slot + extra);
  first_level_.push_back(indices());
  for (int later = 0; later < std::ssize(design.factors()); ++later) {
    for (int earlier = 0; earlier < later; ++earlier) {
      tables_.push_back({.later = later, .earlier = earlier, .position = size_});
      size_ += int64_t{first_level_[later + 1] - first_level_[later]} *
               (first_level_[earlier + 1] - first_level_[earlier]);
    }
  }
}

int64_t CrossProducts::At(int i, int j) const {
  if (i < j) std::swap(i, j);
  if (i > dense_) return 1 + (int64_t{i - 1} * (1 + dense_)) + (j == i ? 0 : j);
  return j == 0 ? i : (int64_t{i} * dense_) + j;
}

void CrossProducts::Accumulate(const DesignBlock& block, const double* weights,
                               double* sums) const {
  const Tile x = block.dense();
  const int rows = block.rows();
  kernels::AccumulateDots(x, rows, {.data = weights, .lines = 1}, {.data = sums, .lines = 1});
  const Tile second = {.data = sums + 1 + dense_, .lines = dense_, .stride = dense_};
  for (int top = 0; top < dense_; top += block.working().lines) {
    const Tile weighted = block.working().Lines(0, std::min(block.working().lines, dense_ - top));
    for (int k = 0; k < weighted.lines; ++k)
      kernels::Multiply(weights, x[1 + top + k], rows, weighted[k]);
    kernels::AccumulateDots(x.Lines(1, top + weighted.lines), rows, weighted,
                            second.Lines(top, weighted.lines));
  }
  AccumulateLevels(block, weights, sums);
}

void CrossProducts::AccumulateLevels(const DesignBlock& block, const double* weights,
                                     double* sums) const {
  const Tile x = block.dense();
  for (int f = 0; f + 1 < std::ssize(first_level_); ++f) {
    const int32_t* levels = block.LevelsOf(f);
    for (int i = 0; i < block.rows(); ++i) {
      if (levels[i] == 0) continue;
      double* of_level = sums + At(first_level_[f] + levels[i] - 1, 0);
      for (int j = 0; j <= dense_; ++j) of_level[j] += weights[i] * x[j][i];
    }
  }
  for (const Table& table : tables_) {
    const Tile cells = {.data = sums + table.position,
                        .stride = first_level_[table.earlier + 1] - first_level_[table.earlier]};
    const int32_t* later = block.LevelsOf(table.later);
    const int32_t* earlier = block.LevelsOf(table.earlier);
    for (int i = 0; i < block.rows(); ++i) {
      if (later[i] > 0 && earlier[i] > 0) cells[later[i] - 1][earlier[i] - 1] += weights[i];
    }
  }
}

std::vector<double> CrossProducts::Times(const double* sums, std::span<const double> vector) const {
  std::vector<double> product(indices());
  ForEach([&](int i, int j, int64_t position) {
    product[i] += sums[position] * vector[j];
    if (i != j) product[j] += sums[position] * vector[i];
  });
  return product;
}

// Each number in turn loses a multiple of the constant.
void CrossProducts::Recentre(std::span<const double> from, std::span<const double> to,
                             double* sums) const {
  for (int i = 1; i <= std::ssize(from); ++i) {
    const double shift = to[i - 1] - from[i - 1];
    sums[At(i, i)] -= shift * ((2 * sums[At(i, 0)]) - (shift * sums[0]));
    for (int j = 0; j < indices(); ++j) {
      if (j != i) sums[At(i, j)] -= shift * sums[At(j, 0)];
    }
  }
}

}  // namespace emfold
