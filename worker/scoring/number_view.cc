#include "worker/scoring/number_view.h"

#include <cmath>
#include <cstring>

#include "worker/input/table/shortest_digits.h"

namespace emfold {
namespace {

template <typename Cell, typename Visit>
void ForEachCell(NumberView view, Range rows, Visit visit) {
#pragma GCC unroll 8
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    Cell cell;
    std::memcpy(&cell, view.first + (row * view.stride), sizeof(cell));
    visit(cell);
  }
}

}  // namespace

void NumberView::Count(Range rows, Gaps& gaps) const {
  const auto count = [&gaps](auto cell) {
    if (!std::isfinite(cell)) [[unlikely]]
      ++(std::isnan(cell) ? gaps.missing : gaps.infinite);
  };
  if (is_float) {
    ForEachCell<float>(*this, rows, count);
  } else {
    ForEachCell<double>(*this, rows, count);
  }
}

void NumberView::CopyTo(Range rows, double* numbers) const {
  if (is_float) {
    ForEachCell<float>(*this, rows, [&](float cell) { *numbers++ = NumberOfShortestDigits(cell); });
  } else {
    ForEachCell<double>(*this, rows, [&](double cell) { *numbers++ = cell; });
  }
}

}  // namespace emfold
