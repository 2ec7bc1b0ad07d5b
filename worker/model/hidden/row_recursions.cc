#include "worker/model/hidden/row_recursions.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "worker/base/aligned_vector.h"
#include "worker/model/hidden/extended.h"
#include "worker/model/hidden/viterbi.h"

namespace emfold {
namespace {

// Takes the rows through a page one after another.
class RowByRow : public RowRecursion {
 public:
  explicit RowByRow(SegmentSteps segment) : segment_(segment) {}

  bool Advance(Range steps, bool opens, TransferRows& rows) override {
    bool is_exact = true;
    ForEachRun(steps, opens, [&](Steps::Run run) {
      for (size_t i = 0; i < rows.lines.size() && is_exact; ++i) {
        const bool has_own_line = rows.lines.size() > 1;
        if (has_own_line && rows.heights[i] == kImpossible) continue;
        const std::optional<double> taken = AdvanceLine(run, rows.lines[i]);
        is_exact = taken.has_value();
        if (taken && has_own_line) rows.heights[i] += *taken;
      }
    });
    return is_exact;
  }

 protected:
  const Chain& chain() const { return segment_.chain; }

  void ForEachRun(Range steps, bool opens, absl::FunctionRef<void(Steps::Run)> visit) {
    for (int64_t step = steps.begin; step < steps.end;) {
      const int64_t page = step / kBlockRows;
      if (std::exchange(loaded_, page) != page) {
        const Block block = segment_.steps.Page(page);
        Load(segment_.emit(block), block);
      }
      const int64_t end = std::min(steps.end, (page + 1) * kBlockRows);
      visit({.sequence = 0,
             .begin = static_cast<int>(step % kBlockRows),
             .end = static_cast<int>(end - (page * kBlockRows)),
             .opens = opens && step == steps.begin,
             .closes = false});
      step = end;
    }
  }

 private:
  virtual void Load(const Emission& emission, const Block& page) = 0;
  // Returns what normalising took out of the logs, or nothing if an underflow could matter.
  virtual std::optional<double> AdvanceLine(Steps::Run run, std::span<double> logs) = 0;

  SegmentSteps segment_;
  int64_t loaded_ = -1;
};

class Summing final : public RowByRow {
 public:
  Summing(SegmentSteps segment, const Arithmetic& arithmetic, ForwardPage::Shape shape)
      : RowByRow(segment),
        arithmetic_(arithmetic),
        memory_(shape.Length() * (arithmetic.has_exponents() ? 2 : 1)),
        page_(ForwardPage::In(memory_.data(), shape, arithmetic.has_exponents())) {}

  bool Advance(Range steps, bool opens, TransferRows& rows) override {
    if (!arithmetic_.has_exponents() || rows.lines.size() == 1)
      return RowByRow::Advance(steps, opens, rows);
    AdvanceTogether(steps, rows);
    return true;
  }

 private:
  void Load(const Emission& emission, const Block& page) override {
    arithmetic_.Emit(emission, page, page_);
  }

  std::optional<double> AdvanceLine(Steps::Run run, std::span<double> logs) override {
    arithmetic_.WriteFiltered(logs, page_, run.begin - 1);
    if (!arithmetic_.Forward(chain(), page_, {&run, 1})) return std::nullopt;
    arithmetic_.ReadFiltered(page_, run.end - 1, logs);
    return arithmetic_.LogDensity(page_, run.begin, run.end);
  }

  // A chain with zeros may need all its rows for the whole segment, so a kernel takes them at once.
  void AdvanceTogether(Range steps, TransferRows& rows) {
    const int states = chain().states;
    const int64_t width = kernels::PadStates(states);
    std::vector<double> values(2 * width * states);
    const Tile mantissas = {.data = values.data(), .lines = states, .stride = width};
    const Tile exponents = mantissas.Lines(states, states);
    for (int i = 0; i < states; ++i) {
      for (int j = 0; j < states; ++j) {
        const Extended entry = Extended::Exp(rows.lines[i][j]);
        mantissas[j][i] = entry.mantissa;
        exponents[j][i] = entry.exponent;
      }
    }
    ForEachRun(steps, /*opens=*/false, [&](Steps::Run run) {
      kernels::ForwardExtendedStarts(chain(), ForKernels(page_), run.begin, run.end, mantissas,
                                     exponents);
    });
    std::vector<Extended> totals;
    for (int i = 0; i < states; ++i) {
      const auto entry = [&](int j) {
        return Extended{.mantissa = mantissas[j][i], .exponent = exponents[j][i]};
      };
      const Extended total = totals.emplace_back(SumOf(states, entry));
      for (int j = 0; j < states; ++j)
        rows.lines[i][j] = total.Log() > kImpossible ? (entry(j) / total).Log() : kImpossible;
    }
    // What the rows have in common would only cost the heights their last digits.
    const Extended top = std::ranges::max(totals, {}, &Extended::exponent);
    for (int i = 0; i < states; ++i)
      rows.heights[i] += top.Log() > kImpossible ? (totals[i] / top).Log() : kImpossible;
  }

  const Arithmetic& arithmetic_;
  AlignedVector<double> memory_;
  ForwardPage page_;
};

class Maximising final : public RowByRow {
 public:
  explicit Maximising(SegmentSteps segment)
      : RowByRow(segment), spare_(chain().states), came_from_(chain().states) {}

 private:
  void Load(const Emission& emission, const Block& /*page*/) override { emission_ = emission; }

  std::optional<double> AdvanceLine(Steps::Run run, std::span<double> logs) override {
    double sum = 0;
    for (int t = run.begin; t < run.end; ++t) {
      sum += StepViterbi(chain(), emission_, t, run.opens && t == run.begin, logs, spare_,
                         came_from_.data());
    }
    return sum;
  }

  Emission emission_;
  std::vector<double> spare_;
  std::vector<int> came_from_;
};

}  // namespace

std::unique_ptr<RowRecursion> RowRecursion::SumOfPaths(SegmentSteps segment,
                                                       const Arithmetic& arithmetic,
                                                       int transition_lines) {
  const ForwardPage::Shape shape = {.states = segment.chain.states,
                                    .transition_lines = transition_lines};
  return std::make_unique<Summing>(segment, arithmetic, shape);
}

std::unique_ptr<RowRecursion> RowRecursion::LikeliestPath(SegmentSteps segment) {
  return std::make_unique<Maximising>(segment);
}

}  // namespace emfold
