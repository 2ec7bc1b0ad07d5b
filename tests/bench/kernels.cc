// Prints each kernel's speed on one block in the cache, as a share of one core's measured peak.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iostream>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "tests/bench/peak.h"
#include "worker/base/aligned_vector.h"
#include "worker/base/random.h"
#include "worker/base/stopwatch.h"
#include "worker/kernels/centred.h"
#include "worker/kernels/chain.h"
#include "worker/kernels/instruction_set.h"
#include "worker/kernels/products.h"
#include "worker/kernels/softmax.h"
#include "worker/kernels/tables.h"
#include "worker/kernels/topics.h"

namespace emfold::kernels {
namespace {

constexpr int kRows = kBlockRows;

// The least of many short tries, because a shared machine only ever adds time.
double SecondsOf(const std::function<void()>& run) {
  double least = std::numeric_limits<double>::infinity();
  int calls = 1;
  for (const Stopwatch whole; whole.Seconds() < 0.15;) {
    const Stopwatch stopwatch;
    for (int call = 0; call < calls; ++call) run();
    const double seconds = stopwatch.Seconds();
    least = std::min(least, seconds / calls);
    if (seconds < 1e-4) calls *= 2;
  }
  return least;
}

// Values between 0 and 1, with a spare line before the first.
class Lines {
 public:
  explicit Lines(int lines, int64_t stride = kLineStride)
      : values_((1 + lines) * stride),
        tile_{.data = &values_[stride], .lines = lines, .stride = stride} {
    KeyedRandom random(lines);
    for (double& value : values_) value = random.Uniform();
  }

  Tile operator*() const { return tile_; }
  double* operator[](int line) const { return tile_[line]; }

 private:
  AlignedVector<double> values_;
  Tile tile_;
};

class Report {
 public:
  Report() {
    double operations = 0;
    peak_ = 1 / SecondsOf([&] { MultiplyAndAdd(1000, operations = 0); });
    peak_ *= operations;
    const AlignedVector<double> large(int64_t{1} << 25U, 1);
    const auto bytes = static_cast<double>(std::span(large).size_bytes());
    bandwidth_ = bytes / SecondsOf([&] { ReadAll(large); });
    const std::span small = std::span(large).first(2048);
    cache_bandwidth_ = static_cast<double>(small.size_bytes()) / SecondsOf([&] { ReadAll(small); });
    std::cout << absl::StrFormat(
                     "One core, %s: %.1f GFLOP/s; reads %.0f GB/s from L1 and %.1f from memory\n\n",
                     InstructionSetInUse(), peak_ / 1e9, cache_bandwidth_ / 1e9, bandwidth_ / 1e9)
              << "| Kernel | Size | ns a row | Rate | Share of the peak |\n|---|---|---|---|---|\n";
  }

  // `operations` and `bytes` are for one row, by the kernel's formula.
  void Arithmetic(const char* name, const std::string& size, double operations,
                  const std::function<void()>& run, int rows = kRows) const {
    Print(name, size, SecondsOf(run) / rows, operations, "GFLOP/s", peak_);
  }
  void Traffic(const char* name, const std::string& size, double bytes,
               const std::function<void()>& run) const {
    Print(name, size, SecondsOf(run) / kRows, bytes, "GB/s", cache_bandwidth_);
  }

  void FromMemory(const char* name, const std::string& size, double bytes,
                  const std::function<void()>& run) const {
    Print(name, size, SecondsOf(run) / kRows, bytes, "GB/s", bandwidth_);
  }

 private:
  static void Print(const char* name, const std::string& size, double seconds, double work,
                    const char* unit, double peak) {
    std::cout << absl::StrFormat("| `%s` | %s | %.1f | %.1f %s | %.0f%% |\n", name, size,
                                 seconds * 1e9, work / seconds / 1e9, unit,
                                 100 * work / seconds / peak);
  }

  double peak_;
  double bandwidth_;
  double cache_bandwidth_;
};

void MeasureMixtures(const Report& report) {
  constexpr int kCopies = 16;
  const Lines x(4);
  const Lines coefficients(kCopies);
  const Lines scores(kCopies);
  const Lines sums(kCopies);
  const Cells cells = {.values = x[0], .rows = kRows, .may_be_missing = false};
  report.Arithmetic("AccumulateMoments", "K = 16", 5 * kCopies,
                    [&] { AccumulateMoments(cells, *coefficients, *scores, x[1], *sums); });
  report.Arithmetic("AddParabolas", "K = 16", 5 * kCopies,
                    [&] { AddParabolas(cells, *coefficients, *scores); });
  report.Arithmetic("AddLinear", "K = 16, 4 features", 9 * kCopies,
                    [&] { AddLinear(*x, kRows, *coefficients, *scores); });
  report.Arithmetic("AccumulateDots", "K = 16, 4 features", 8 * kCopies,
                    [&] { AccumulateDots(*x, kRows, *scores, *sums); });
  // The series takes 21 operations, and the rest of exp and the softmax 8.
  report.Arithmetic("Exponentiate", "K = 16", 29 * kCopies,
                    [&] { Exponentiate(*scores, kRows, x[2], x[3]); });
}

void MeasureEllipsoids(const Report& report, int size) {
  const Lines x(size);
  const Lines temporary(size);
  const Lines matrix(size, size);
  const Lines rest(4);
  const CentredBlock block = {.x = *x, .rows = kRows, .centre = rest[0], .temporary = *temporary};
  const std::string text = absl::StrFormat("D = %d", size);
  report.Arithmetic("AddMahalanobis", text, size * (size + 4),
                    [&] { AddMahalanobis(block, *matrix, 0, rest[1]); });
  report.Arithmetic("AccumulateScatter", text, size * (size + 5),
                    [&] { AccumulateScatter(block, rest[2], rest[3], *matrix); });
}

// Each call takes a whole sheaf of pages, cut into sequences of equal length.
void MeasureChains(const Report& report, int states, int length) {
  const int64_t width = PadStates(states);
  const int steps = kRows * static_cast<int>(std::min<int64_t>(128 / width, 8));
  const Lines matrix(static_cast<int>(width), width);
  const Lines emitted(steps, width);
  const Lines forward(steps, width);
  const Lines smoothed(steps, width);
  const Lines backward_terms(steps, width);
  const Lines pairs(static_cast<int>(width), width);
  const Lines rest(2, steps);
  const Lines reversed(static_cast<int>(width), width);
  Transpose(*matrix, *reversed);
  const Chain chain = {
      .states = states, .initial = matrix[0], .transitions = *matrix, .reversed = *reversed};
  const Page page = {.emitted = *emitted, .forward = *forward, .scales = rest[0]};
  std::vector<Run> runs;
  for (int t = 0; t < steps; t += length)
    runs.push_back({.begin = t, .end = std::min(t + length, steps), .opens = true, .closes = true});
  const std::string text = absl::StrFormat("%d states, %d steps", states, length);
  report.Arithmetic(
      "ForwardSteps", text, states * ((2 * states) + 3), [&] { ForwardSteps(chain, page, runs); },
      steps);
  const BackwardLines lines = {.smoothed = *smoothed, .backward_terms = *backward_terms};
  report.Arithmetic(
      "BackwardSteps", text, states * ((2 * states) + 5),
      [&] { BackwardSteps(chain, page, runs, rest[1], lines); }, steps);
  report.Arithmetic(
      "AccumulatePairs", text, 2 * states * states,
      [&] { AccumulatePairs(states, *forward, *emitted, *pairs); }, steps);
}

// A row here is one word of a document, drawn evenly from a vocabulary that outgrows the cache.
void MeasureWords(const Report& report) {
  constexpr int kCopies = 20;
  constexpr int kWords = 500'000;
  const Lines table(kWords, kCopies);
  const Lines rest(2);
  std::vector<int32_t> keys(kRows);
  KeyedRandom random(0);
  const auto next_row = [&] {
    for (int32_t& key : keys) key = static_cast<int32_t>(random() % kWords);
    return SparseRow{.keys = keys.data(), .counts = rest[0], .size = kRows};
  };
  const std::string size = "K = 20, from memory";
  report.FromMemory("AddSparseProduct", size, 8 * kCopies,
                    [&] { AddSparseProduct(next_row(), *table, rest[1]); });
  report.FromMemory("AccumulateSparse", size, 8 * kCopies,
                    [&] { AccumulateSparse(next_row(), rest[0], *table); });
}

void MeasureLabels(const Report& report) {
  constexpr int kCopies = 8;
  constexpr int kLabels = 50;
  constexpr int kColumns = 3;
  const Lines table(kColumns * kLabels, kCopies);
  const Lines scores(kCopies);
  const Lines weights(kCopies);
  std::vector<uint32_t> codes(size_t{kColumns} * kRows);
  KeyedRandom random(0);
  for (uint32_t& code : codes) code = random() % kLabels;
  std::vector<int32_t> line_of_code(kLabels);
  std::iota(line_of_code.begin(), line_of_code.end(), 0);
  std::vector<LabelColumn<const double>> logs;
  std::vector<LabelColumn<double>> counts;
  for (int j = 0; j < kColumns; ++j) {
    const LabelColumn<double> column = {.codes = &codes[static_cast<size_t>(j) * kRows],
                                        .line_of_code = line_of_code.data(),
                                        .table = (*table).Lines(j * kLabels, kLabels)};
    counts.push_back(column);
    logs.push_back(
        {.codes = column.codes, .line_of_code = column.line_of_code, .table = column.table});
  }
  // Each column's value is a load, and each sum a load and a store.
  report.Traffic("AddLabels", "K = 8, 3 columns", 8 * (kColumns + 2) * kCopies,
                 [&] { AddLabels(logs, kRows, *scores); });
  report.Traffic("AccumulateLabels", "K = 8, 3 columns", 8 * (1 + (2 * kColumns)) * kCopies,
                 [&] { AccumulateLabels(counts, kRows, *weights); });
  report.Traffic("Transpose", "K = 8", 16 * kCopies, [&] {
    Transpose(*weights, {.data = scores[0], .lines = kRows, .stride = kCopies});
  });
  const Lines topics(20);
  const WordLines words = {
      .rows = kRows, .counts = weights[0], .mixed = scores[0], .ratios = scores[1]};
  report.Traffic("ExplainWords", "20 topics", 8 * 23,
                 [&] { ExplainWords(*topics, weights[1], words); });
}

}  // namespace
}  // namespace emfold::kernels

int main() {
  namespace kernels = emfold::kernels;
  const kernels::Report report;
  kernels::MeasureMixtures(report);
  for (const int size : {16, 64}) kernels::MeasureEllipsoids(report, size);
  for (const int states : {2, 8, 32}) kernels::MeasureChains(report, states, 100);
  kernels::MeasureChains(report, 8, 1024);
  kernels::MeasureLabels(report);
  kernels::MeasureWords(report);
}
