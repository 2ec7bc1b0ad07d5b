#include "worker/model/hidden/crossing.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "worker/model/hidden/row_recursions.h"

namespace emfold {
namespace {

// Rows count as proportional if their logs differ by this, which is a few roundings.
constexpr double kTolerance = 1e-14;
// The rows are compared after this many steps, and then at growing intervals.
constexpr int64_t kFirstStride = 16;

bool AllEqual(const TransferRows& rows, const std::vector<double>& line) {
  const auto are_close = [](double a, double b) {
    return a == b || std::abs(a - b) <= kTolerance * (1 - std::max(a, b));
  };
  for (size_t i = 0; i < rows.lines.size(); ++i) {
    if (rows.heights[i] > kImpossible && !std::ranges::equal(rows.lines[i], line, are_close))
      return false;
  }
  return true;
}

// Makes the greatest height 0, and keeps one line if all are alike.
void Simplify(TransferRows& rows) {
  if (rows.lines.size() == 1) return;
  const auto top = std::ranges::max_element(rows.heights) - rows.heights.begin();
  if (const double highest = rows.heights[top]; highest > kImpossible) {
    for (double& height : rows.heights) height -= highest;
  }
  if (AllEqual(rows, rows.lines[top])) rows.lines = {rows.lines[top]};
}

// The product of the matrices of some consecutive steps.
struct Product {
  bool forgets() const { return rows.lines.size() == 1; }

  TransferRows rows;
  int64_t steps = 0;
};

// Each method returns nothing if the recursion's arithmetic fails.
class Crossing {
 public:
  Crossing(const Steps& steps, Segment segment, int states, RowRecursion& recursion)
      : all_{.begin = steps.lags(), .end = steps.size()},
        segment_(segment),
        states_(states),
        recursion_(recursion) {}

  std::optional<Transfer> Find() {
    const std::optional<Product> head = Multiply(all_.begin, /*until_forgotten=*/true);
    if (!head) return std::nullopt;
    Transfer transfer = {
        .forgets = head->forgets(), .logs = {}, .opens = segment_.opens, .closes = segment_.closes};
    if (!head->forgets()) {
      for (int i = 0; i < states_; ++i) {
        for (const double log : head->rows.lines[i])
          transfer.logs.push_back(head->rows.heights[i] + log);
      }
      return transfer;
    }
    // Nothing follows a segment that closes its sequence.
    const std::optional<Product> tail = segment_.closes ? head : FindTail(head->steps);
    if (!tail) return std::nullopt;
    transfer.logs = head->rows.heights;
    transfer.logs.insert(transfer.logs.end(), tail->rows.lines[0].begin(),
                         tail->rows.lines[0].end());
    return transfer;
  }

 private:
  // Once the rows share a line, a step costs little, so the first try takes more steps than the
  // head needed. The last try repeats the head's steps, and so forgets.
  std::optional<Product> FindTail(int64_t steps_of_head) {
    for (int64_t length = 2 * std::max(steps_of_head, 2 * kFirstStride);; length *= 4) {
      const int64_t first = 2 * length < all_.size() ? all_.end - length : all_.begin;
      std::optional<Product> tail = Multiply(first, /*until_forgotten=*/false);
      if (!tail || tail->forgets()) return tail;
    }
  }

  std::optional<Product> Multiply(int64_t first, bool until_forgotten) {
    // At a sequence's first step the state before does not matter, so one line serves at once.
    const bool opens = segment_.opens && first == all_.begin;
    Product product = {.rows = {.heights = std::vector<double>(states_), .lines = {}}};
    for (int i = 0; i < (opens ? 1 : states_); ++i)
      product.rows.lines.emplace_back(states_, kImpossible)[i] = 0;
    while (first + product.steps < all_.end && !(until_forgotten && product.forgets())) {
      const int64_t stride =
          product.forgets() ? all_.size() : std::max(kFirstStride, product.steps / 3);
      const Range next = all_.Intersect(Range{.end = stride}.Shifted(first + product.steps));
      if (!recursion_.Advance(next, opens && product.steps == 0, product.rows)) return std::nullopt;
      product.steps += next.size();
      Simplify(product.rows);
    }
    return product;
  }

  Range all_;
  Segment segment_;
  int states_;
  RowRecursion& recursion_;
};

}  // namespace

Transfer CrossSegment(const Steps& steps, Segment segment, const Chain& chain, int transition_lines,
                      Emit emit, Transfer::Kind kind) {
  const SegmentSteps own = {.steps = steps, .chain = chain, .emit = emit};
  const auto cross = [&](const std::unique_ptr<RowRecursion>& recursion) {
    return Crossing(steps, segment, chain.states, *recursion).Find();
  };
  const auto add_up = [&](const Arithmetic& arithmetic) {
    return cross(RowRecursion::SumOfPaths(own, arithmetic, transition_lines));
  };
  std::optional<Transfer> transfer;
  if (kind == Transfer::Kind::kViterbi) transfer = cross(RowRecursion::LikeliestPath(own));
  // What the segment's last scaled step drops could matter in the next one, if there are zeros.
  if (!transfer && (transition_lines > 0 || !chain.HasZeros()))
    transfer = add_up(Arithmetic::Scaled());
  if (!transfer && transition_lines == 0) transfer = add_up(Arithmetic::WithExponents());
  if (!transfer) transfer = add_up(Arithmetic::InLogs());
  return std::move(transfer).value_or(Transfer());
}

}  // namespace emfold
