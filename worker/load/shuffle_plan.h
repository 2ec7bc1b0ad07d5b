#ifndef EMFOLD_WORKER_LOAD_SHUFFLE_PLAN_H_
#define EMFOLD_WORKER_LOAD_SHUFFLE_PLAN_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "worker/base/range.h"
#include "worker/base/texts.h"
#include "worker/comm/collectives.h"
#include "worker/comm/transport.h"

namespace emfold {

// A plan for an all-to-all move of items between the ranks. A load makes one for its rows, and then
// applies it to each column with Move. Making a plan and calling Move are collective: every rank
// must do so together.
class ShufflePlan {
 public:
  // For each rank, the runs of local positions that are sent to it or that receive its items.
  using Runs = std::vector<RowVector<Range>>;

  ShufflePlan(Transport& transport, Runs sent, Runs received);
  // Plans to send item i to rank destinations[i], or to drop it. Items arrive ordered by rank, and
  // then by position.
  static constexpr int kNowhere = -1;
  static ShufflePlan To(Transport& transport, std::span<const int> destinations);

  // Returns the plan that takes every item back.
  ShufflePlan Reversed() const { return {*transport_, received_, sent_}; }
  // Returns the same plan, except that the item that arrived at position i arrives at positions[i].
  ShufflePlan Reordered(std::span<const int64_t> positions) const;
  // Returns the plan for the items' parts, such as the cells of lists, given where each item's
  // parts start before and after the move.
  ShufflePlan OfParts(std::span<const int64_t> starts_before,
                      std::span<const int64_t> starts_after) const;

  // How many items this rank has after the move.
  int64_t size() const { return size_; }
  // Whether every item of every rank stays where it is.
  bool is_idle() const { return is_idle_; }

  // Returns this rank's values after the move, reusing the memory of `moved`. They travel in
  // several exchanges, so that no message is large and a long command can pause in between. Only
  // the ranks that have items for each other take part.
  template <typename Values>
  Values Move(const Values& values, Values moved = {}) const {
    constexpr auto kBytes = int64_t{sizeof(typename Values::value_type)};
    const int64_t items_in_round =
        kBytesInFlight / std::clamp(transport_->ranks() - 1, 1, kPartnersAtOnce) / kBytes;
    moved.resize(size_);
    std::vector<Cursor> sources(sent_.begin(), sent_.end());
    std::vector<Cursor> targets(received_.begin(), received_.end());
    const auto outgoing = [&](int to) {
      std::string bytes;
      if (to == transport_->rank()) return bytes;
      sources[to].Take(items_in_round, [&](Range run) {
        bytes.append(reinterpret_cast<const char*>(&values[run.begin]), run.size() * kBytes);
      });
      return bytes;
    };
    const auto place = [&](int from, const char* next, int64_t count) {
      targets[from].Take(count, [&](Range run) {
        std::memcpy(&moved[run.begin], next, run.size() * kBytes);
        next += run.size() * kBytes;
      });
    };
    const auto incoming = [&](int from, const std::string& bytes) {
      if (from != transport_->rank()) return place(from, bytes.data(), std::ssize(bytes) / kBytes);
      // The items that stay on this rank need no message.
      sources[from].Take(items_in_round, [&](Range run) {
        place(from, reinterpret_cast<const char*>(&values[run.begin]), run.size());
      });
    };
    const auto has_items = [&](int rank) {
      return !sources[rank].is_done() || !targets[rank].is_done();
    };
    for (int64_t done = 0; done < max_items_of_pair_; done += items_in_round)
      Exchange(*transport_, outgoing, incoming, has_items);
    return moved;
  }
  RowTexts Move(const RowTexts& texts) const;

 private:
  static constexpr int64_t kBytesInFlight = int64_t{1} << 20U;

  // Walks through a list of runs.
  class Cursor {
   public:
    explicit Cursor(std::span<const Range> runs) : rest_(runs) {}

    bool is_done() const { return run_.empty() && rest_.empty(); }
    // Visits the next `count` positions, or as many as are left.
    void Take(int64_t count, auto visit) {
      while (count > 0 && !is_done()) {
        if (run_.empty()) {
          run_ = rest_.front();
          rest_ = rest_.subspan(1);
        }
        const Range taken = {.begin = run_.begin, .end = std::min(run_.end, run_.begin + count)};
        visit(taken);
        run_.begin = taken.end;
        count -= taken.size();
      }
    }

   private:
    Range run_;
    std::span<const Range> rest_;
  };

  static int64_t CountItems(const RowVector<Range>& runs);

  Transport* transport_;
  Runs sent_;
  Runs received_;
  int64_t size_ = 0;
  // The most items that any rank sends to any one rank, itself included.
  int64_t max_items_of_pair_ = 0;
  bool is_idle_ = true;
};

// Appends a run unless it is empty, and merges it with the last one if they touch.
void AddRun(Range run, RowVector<Range>& runs);

// All-gather: returns every rank's numbers, in rank order, on every rank.
std::vector<std::vector<int64_t>> GatherOnAll(Transport& transport, std::span<const int64_t> own);

struct PrefixSum {
  int64_t on_lower_ranks = 0;
  int64_t total = 0;
};
// Sums `own` over the lower ranks, and over all of them. Every rank must call it together.
PrefixSum SumOverRanks(Transport& transport, int64_t own);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_SHUFFLE_PLAN_H_
