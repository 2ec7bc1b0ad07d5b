#include "worker/load/time_sort.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "worker/base/pause.h"
#include "worker/data/time_order.h"

namespace emfold {
namespace {

class TimeSorter {
 public:
  TimeSorter(const Schema& schema, const EncodedRows& rows)
      : order_(schema), times_(rows.columns[schema.IndexOf(schema.options().order_by())]) {}

  // Appends a group's rows to `runs`, from the earliest to the latest.
  void Sort(Range group, RowVector<Range>& runs) {
    if (IsSorted(group)) {
      AddRun(group, runs);
      return;
    }
    timed_.clear();
    timed_.reserve(group.size());
    for (int64_t row = group.begin; row < group.end; ++row) timed_.emplace_back(KeyOf(row), row);
    std::ranges::sort(timed_, [this](const TimedRow& a, const TimedRow& b) {
      MayPauseAt(++steps_);
      return a < b;
    });
    for (const auto& [key, row] : timed_) {
      MayPauseAt(++steps_);
      AddRun({.begin = row, .end = row + 1}, runs);
    }
  }

 private:
  using TimedRow = std::pair<SortKey, int64_t>;

  SortKey KeyOf(int64_t row) {
    MayPauseAt(++steps_);
    return order_.SortKeyOf(times_, row);
  }

  // Most groups are, and this keeps none of their keys.
  bool IsSorted(Range group) {
    SortKey latest = KeyOf(group.begin);
    for (int64_t row = group.begin + 1; row < group.end; ++row) {
      const SortKey key = KeyOf(row);
      if (key < latest) return false;
      latest = key;
    }
    return true;
  }

  TimeOrder order_;
  const EncodedColumn& times_;
  RowVector<TimedRow> timed_;
  int64_t steps_ = 0;
};

}  // namespace

ShufflePlan SortByTime(Transport& transport, const Schema& schema, const EncodedRows& rows,
                       const Nesting& groups) {
  ShufflePlan::Runs sent(transport.ranks());
  ShufflePlan::Runs received(transport.ranks());
  // Growing would hold the runs twice. Pages that stay untouched cost nothing.
  sent[transport.rank()].reserve(groups.starts.back());
  TimeSorter sorter(schema, rows);
  for (int64_t group = 0; group < groups.size(); ++group)
    sorter.Sort(groups[group], sent[transport.rank()]);
  AddRun({.begin = 0, .end = groups.starts.back()}, received[transport.rank()]);
  return {transport, std::move(sent), std::move(received)};
}

}  // namespace emfold
