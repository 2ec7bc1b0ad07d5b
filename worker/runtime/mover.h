#ifndef EMFOLD_WORKER_RUNTIME_MOVER_H_
#define EMFOLD_WORKER_RUNTIME_MOVER_H_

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

// A plan for moving items between the ranks, which any number of arrays can then follow. All the
// ranks make each call that communicates together.
class Mover {
 public:
  // For each rank, runs of positions: those that go to it, or those that its items come to.
  using Runs = std::vector<std::vector<Range>>;

  Mover(Transport& transport, Runs sent, Runs received);
  // Sends item i to destinations[i]. Items arrive in order of rank, and then of position.
  static Mover To(Transport& transport, std::span<const int> destinations);

  // The plan that takes every item back.
  Mover Reversed() const { return {*transport_, received_, sent_}; }
  // The same plan, except that what came to position i comes to positions[i].
  Mover Reordered(std::span<const int64_t> positions) const;
  // The plan for the items' parts, given where each item's start before and after the move.
  Mover OfParts(std::span<const int64_t> starts_before,
                std::span<const int64_t> starts_after) const;

  // How many items this rank has after the move.
  int64_t size() const { return size_; }

  // The result takes over the memory of `moved`.
  template <typename Values>
  Values Move(const Values& values, Values moved = {}) const {
    constexpr auto kBytes = int64_t{sizeof(typename Values::value_type)};
    moved.resize(size_);
    const auto outgoing = [&](int to) {
      std::string bytes;
      if (to == transport_->rank()) return bytes;
      bytes.reserve(CountItems(sent_[to]) * kBytes);
      for (const Range run : sent_[to]) {
        bytes.append(reinterpret_cast<const char*>(&values[run.begin]), run.size() * kBytes);
      }
      return bytes;
    };
    const auto incoming = [&](int from, const std::string& bytes) {
      if (from == transport_->rank()) return CopyOwn(values, moved);
      for (const char* next = bytes.data(); const Range run : received_[from]) {
        std::memcpy(&moved[run.begin], next, run.size() * kBytes);
        next += run.size() * kBytes;
      }
    };
    Exchange(*transport_, outgoing, incoming);
    return moved;
  }
  Texts Move(const Texts& texts) const;

 private:
  static int64_t CountItems(const std::vector<Range>& runs);

  // The items that stay on this rank need no message.
  template <typename Values>
  void CopyOwn(const Values& values, Values& moved) const {
    auto next_target = received_[transport_->rank()].begin();
    Range target;
    for (Range source : sent_[transport_->rank()]) {
      while (!source.empty()) {
        if (target.empty()) target = *next_target++;
        const int64_t count = std::min(source.size(), target.size());
        std::copy_n(&values[source.begin], count, &moved[target.begin]);
        source.begin += count;
        target.begin += count;
      }
    }
  }
  Transport* transport_;
  Runs sent_;
  Runs received_;
  int64_t size_ = 0;
};

// Adds a run to a list of them, unless it is empty, and joins it to the last if they touch.
void AddRun(Range run, std::vector<Range>& runs);

// Every rank's numbers, in rank order.
std::vector<std::vector<int64_t>> GatherOnAll(Transport& transport, std::span<const int64_t> own);

struct PrefixSum {
  int64_t on_lower_ranks = 0;
  int64_t total = 0;
};
PrefixSum SumOverRanks(Transport& transport, int64_t own);

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_MOVER_H_
