#include "worker/passes/least_likely_pass.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>

#include "worker/passes/long_sequences.h"
#include "worker/passes/model_passes.h"

namespace emfold {
namespace {

// A result is a count, and then that many pairs of a log-density and a row.
void Store(std::vector<UnlikelyRow> rows, std::span<double> result) {
  std::ranges::sort(rows);
  rows.resize(std::min(rows.size(), result.size() / 2));
  result[0] = static_cast<double>(rows.size());
  for (size_t at = 1; const auto [log_density, row] : rows) {
    result[at++] = log_density;
    result[at++] = static_cast<double>(row);
  }
}

class LeastLikelyPass final : public Pass {
 public:
  LeastLikelyPass(OpenModel& open, const Command::Round::Part& part)
      : open_(open), part_(part), command_(part.least_likely()) {
    if (command_.bulks().empty()) coefficients_ = open.Prepare(AsSpan(command_.parameters()));
    if (!command_.baseline().empty()) baseline_ = open.Prepare(AsSpan(command_.baseline()));
  }

  int64_t size() const override { return 1 + (2 * command_.rows()); }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    std::optional<Evaluator> of_baseline;
    if (!command_.baseline().empty()) of_baseline.emplace(open_.bound());
    Evaluator* other = of_baseline ? &*of_baseline : nullptr;
    // A heap, with the likeliest on top.
    std::vector<UnlikelyRow> rows;
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      if (other != nullptr) other->Seek(block);
      if (!command_.bulks().empty()) {
        OfferCells(evaluator, rows);
      } else if (open_.model().HasStates()) {
        OfferSteps(evaluator, other, rows);
      } else {
        OfferObservations(evaluator, other, rows);
      }
    }
    Store(std::move(rows), result);
    return absl::OkStatus();
  }

  void Combine(std::span<double> left, std::span<const double> right) const override {
    std::vector<UnlikelyRow> rows = ReadUnlikelyRows(left);
    std::ranges::copy(ReadUnlikelyRows(right), std::back_inserter(rows));
    Store(std::move(rows), left);
  }

 private:
  void OfferCells(const Evaluator& evaluator, std::vector<UnlikelyRow>& rows) const {
    const Block& block = evaluator.block();
    std::map<int64_t, double> furthest_of_row;
    for (const Command::LeastLikely::Bulk& bulk : command_.bulks()) {
      const BoundInput& input = block.inputs[bulk.input()];
      for (int i = 0; i < block.real_rows; ++i) {
        const Range cells = evaluator.weights()[i] > 0 ? block.CellsOf(bulk.input(), i) : Range();
        for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
          if (const double widths = std::abs(input.numbers[cell] - bulk.centre()) / bulk.width();
              widths > 1) {
            double& furthest = furthest_of_row[open_.shard().RowOf(
                input, static_cast<int>(input.levels.size()), cell)];
            furthest = std::max(furthest, widths);
          }
        }
      }
    }
    for (const auto& [row, widths] : furthest_of_row) Keep(-widths, row, rows);
  }

  void OfferObservations(Evaluator& evaluator, Evaluator* other,
                         std::vector<UnlikelyRow>& rows) const {
    const std::span<const double> own = evaluator.Score(coefficients_.data());
    const double* base = other != nullptr ? other->Score(baseline_.data()).data() : nullptr;
    for (int i = 0; i < std::ssize(own); ++i) {
      if (evaluator.weights()[i] > 0)
        Offer(own[i] - (base != nullptr ? base[i] : 0), evaluator.block(), i, rows);
    }
  }

  void OfferSteps(Evaluator& evaluator, Evaluator* other, std::vector<UnlikelyRow>& rows) const {
    evaluator.Join(TableOf(part_, 0));
    if (other != nullptr) other->Join(TableOf(part_, 1));
    const std::unique_ptr<Decoder> own = evaluator.Decode(coefficients_.data(), {.filtered = true});
    const std::unique_ptr<Decoder> of_baseline =
        other != nullptr ? other->Decode(baseline_.data(), {.filtered = true}) : nullptr;
    while (const Decoder::Page* page = own->Previous()) {
      const Decoder::Page* base = of_baseline != nullptr ? of_baseline->Previous() : nullptr;
      for (int t = 0; t < page->steps.real_rows; ++t) {
        if (page->is_lag[t] || evaluator.WeightOfStep(page->steps, t) == 0) continue;
        Offer(page->log_densities[t] - (base != nullptr ? base->log_densities[t] : 0), page->steps,
              t, rows);
      }
    }
  }

  bool IsWanted(double log_density, const std::vector<UnlikelyRow>& rows) const {
    return std::ssize(rows) < command_.rows() ? !std::isnan(log_density)
                                              : log_density < rows[0].log_density;
  }

  void Offer(double log_density, const Block& block, int row,
             std::vector<UnlikelyRow>& rows) const {
    if (IsWanted(log_density, rows))
      Keep(log_density, open_.shard().RowOf(block.inputs[0], block.level, block.offset + row),
           rows);
  }

  // `row` is a position in the shard.
  void Keep(double log_density, int64_t row, std::vector<UnlikelyRow>& rows) const {
    rows.push_back({.log_density = log_density, .row = open_.shard().FileRow(row)});
    std::ranges::push_heap(rows);
    if (std::ssize(rows) <= command_.rows()) return;
    std::ranges::pop_heap(rows);
    rows.pop_back();
  }

  OpenModel& open_;
  const Command::Round::Part& part_;
  const Command::LeastLikely& command_;
  AlignedVector<double> coefficients_;
  AlignedVector<double> baseline_;
};

}  // namespace

std::unique_ptr<Pass> MakeLeastLikelyPass(OpenModel& open, const Command::Round::Part& part) {
  return std::make_unique<LeastLikelyPass>(open, part);
}

std::vector<UnlikelyRow> ReadUnlikelyRows(std::span<const double> result) {
  std::vector<UnlikelyRow> rows(static_cast<size_t>(result[0]));
  for (size_t at = 1; UnlikelyRow & row : rows) {
    row = {.log_density = result[at], .row = static_cast<int64_t>(result[at + 1])};
    at += 2;
  }
  return rows;
}

}  // namespace emfold
