#include "worker/input/arrow_module/slices.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace emfold {
namespace {

constexpr int64_t kMinRowsOfCut = 30'000;

double WeightOf(int64_t rows) { return static_cast<double>(std::max<int64_t>(rows, 1)); }

// A power of two.
int64_t CountCuts(int64_t rows) {
  return static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::clamp<int64_t>(rows / kMinRowsOfCut, 1, kSlices))));
}

}  // namespace

// Each cut goes to the run in whose share of the rows its middle lies.
std::vector<Range> DivideIntoRuns(std::span<const int64_t> rows, int runs) {
  const double total = std::transform_reduce(rows.begin(), rows.end(), 0.0, std::plus(), WeightOf);
  std::vector<Range> divided(1);
  double before = 0;
  int last_run = 0;
  for (const int64_t of_part : rows) {
    const int64_t cuts = CountCuts(of_part);
    const double weight = WeightOf(of_part) / static_cast<double>(cuts);
    for (int64_t cut = 0; cut < cuts; ++cut) {
      const int run = std::min(runs - 1, static_cast<int>(runs * (before + (weight / 2)) / total));
      const int64_t begin = divided.back().end;
      if (run > last_run && !divided.back().empty()) divided.push_back({.begin = begin});
      divided.back().end = begin + (kSlices / cuts);
      last_run = run;
      before += weight;
    }
  }
  return divided;
}

}  // namespace emfold
