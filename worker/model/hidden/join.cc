#include "worker/model/hidden/join.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "worker/model/hidden/chain.h"

namespace emfold {
namespace {

struct Sum {
  double operator()(int size, auto term) const { return LogSum(size, term); }
};

struct Max {
  double operator()(int size, auto term) const {
    double top = kImpossible;
    for (int i = 0; i < size; ++i) top = std::max(top, term(i));
    return top;
  }
};

// If a sequence is impossible, one of its segments finds that by itself. The others get even odds.
void Normalise(std::span<double> logs, auto combine) {
  const double total = combine(static_cast<int>(logs.size()), [logs](int j) { return logs[j]; });
  for (double& log : logs) log = total > kImpossible ? log - total : 0;
}

// A line of logs for each segment's two ends.
class Ends {
 public:
  Ends(std::span<const Transfer> transfers, int states)
      : transfers_(transfers), states_(states), logs_(2 * transfers.size() * states) {}

  std::span<double> Before(size_t segment) { return Line(2 * segment); }
  std::span<double> After(size_t segment) { return Line((2 * segment) + 1); }
  std::vector<double> Release() && { return std::move(logs_); }

  // The logs at a segment's last step, from those before it.
  void Forward(size_t segment, auto combine, std::span<double> last) {
    const Transfer& transfer = transfers_[segment];
    const std::span<const double> before = Before(segment);
    for (int j = 0; j < states_; ++j) {
      const auto via = [&](int i) { return before[i] + transfer.logs[(i * states_) + j]; };
      last[j] = transfer.forgets ? transfer.logs[states_ + j] : combine(states_, via);
    }
    Normalise(last, combine);
  }

  void FillForward(auto combine) {
    for (size_t segment = 0; segment < transfers_.size(); ++segment) {
      if (!transfers_[segment].closes) Forward(segment, combine, Before(segment + 1));
    }
  }

  // Fills After for the segment before this one.
  void Backward(size_t segment, auto combine) {
    const Transfer& transfer = transfers_[segment];
    const std::span<const double> after = After(segment);
    for (int i = 0; i < states_; ++i) {
      const auto via = [&](int j) { return transfer.logs[(i * states_) + j] + after[j]; };
      After(segment - 1)[i] = transfer.forgets ? transfer.logs[i] : combine(states_, via);
    }
    Normalise(After(segment - 1), Max());
  }

 private:
  std::span<double> Line(size_t line) { return std::span(logs_).subspan(line * states_, states_); }

  std::span<const Transfer> transfers_;
  int states_;
  std::vector<double> logs_;
};

}  // namespace

Seam SeamTable::Of(Segment segment, int states) const {
  Seam seam;
  if (logs.empty() || segment.is_whole()) return seam;
  const std::span<const double> own = logs.subspan(size_t{2} * segment.number * states);
  if (!segment.opens) seam.before = own.first(states);
  if (!segment.closes) seam.after = own.subspan(states, states);
  if (last_states.empty()) return seam;
  if (!segment.opens) seam.state_before = last_states[segment.number - 1];
  seam.last_state = last_states[segment.number];
  return seam;
}

std::vector<double> JoinSums(std::span<const Transfer> transfers, int states) {
  Ends ends(transfers, states);
  ends.FillForward(Sum());
  for (size_t segment = transfers.size(); segment-- > 0;) {
    if (!transfers[segment].opens) ends.Backward(segment, Sum());
  }
  return std::move(ends).Release();
}

// Each choice of a state binds the earlier ones, so that tied paths are not mixed.
std::vector<int32_t> JoinPaths(std::span<const Transfer> transfers, int states) {
  Ends ends(transfers, states);
  ends.FillForward(Max());
  std::vector<int32_t> last_states(transfers.size(), -1);
  std::vector<double> best(states);
  for (size_t segment = transfers.size(); segment-- > 0;) {
    if (!transfers[segment].closes) {
      const std::span<double> after = ends.After(segment);
      std::ranges::transform(ends.Before(segment + 1), after, best.begin(), std::plus());
      last_states[segment] = static_cast<int32_t>(std::ranges::max_element(best) - best.begin());
      std::ranges::fill(after, kImpossible);
      after[last_states[segment]] = 0;
    }
    if (!transfers[segment].opens) ends.Backward(segment, Max());
  }
  return last_states;
}

}  // namespace emfold
