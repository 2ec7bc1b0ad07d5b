#include "worker/load/shuffle_plan.h"

#include <array>

#include "worker/base/pause.h"
#include "worker/base/raw_bytes.h"

namespace emfold {
namespace {

ShufflePlan::Runs PartsOf(const ShufflePlan::Runs& items, std::span<const int64_t> starts) {
  ShufflePlan::Runs parts(items.size());
  for (size_t rank = 0; rank < items.size(); ++rank) {
    for (const Range run : items[rank])
      AddRun({.begin = starts[run.begin], .end = starts[run.end]}, parts[rank]);
  }
  return parts;
}

}  // namespace

int64_t ShufflePlan::CountItems(const RowVector<Range>& runs) {
  int64_t count = 0;
  for (const Range run : runs) count += run.size();
  return count;
}

ShufflePlan::ShufflePlan(Transport& transport, Runs sent, Runs received)
    : transport_(&transport), sent_(std::move(sent)), received_(std::move(received)) {
  for (const RowVector<Range>& runs : received_) size_ += CountItems(runs);
  int64_t total_sent = 0;
  for (const RowVector<Range>& runs : sent_) {
    const int64_t count = CountItems(runs);
    total_sent += count;
    max_items_of_pair_ = std::max(max_items_of_pair_, count);
  }
  const RowVector<Range>& kept = sent_[transport.rank()];
  const bool stays =
      CountItems(kept) == total_sent && total_sent == size_ && kept == received_[transport.rank()];
  for (const std::vector<int64_t>& other :
       GatherOnAll(transport, std::array{max_items_of_pair_, int64_t{stays ? 1 : 0}})) {
    max_items_of_pair_ = std::max(max_items_of_pair_, other[0]);
    is_idle_ = is_idle_ && other[1] == 1;
  }
}

ShufflePlan ShufflePlan::To(Transport& transport, std::span<const int> destinations) {
  Runs sent(transport.ranks());
  for (int64_t i = 0; i < std::ssize(destinations); ++i) {
    MayPauseAt(i);
    if (destinations[i] != kNowhere) AddRun({.begin = i, .end = i + 1}, sent[destinations[i]]);
  }
  std::vector<int64_t> counts(transport.ranks());
  Exchange(
      transport,
      [&](int to) {
        const int64_t count = CountItems(sent[to]);
        return std::string(RawBytes(&count));
      },
      [&](int from, const std::string& bytes) { counts[from] = FromRawBytes<int64_t>(bytes)[0]; });
  Runs received(transport.ranks());
  for (int64_t rank = 0, first = 0; rank < transport.ranks(); first += counts[rank++]) {
    AddRun({.begin = first, .end = first + counts[rank]}, received[rank]);
  }
  return {transport, std::move(sent), std::move(received)};
}

ShufflePlan ShufflePlan::Reordered(std::span<const int64_t> positions) const {
  Runs received(received_.size());
  for (size_t rank = 0; rank < received.size(); ++rank) {
    for (const Range run : received_[rank]) {
      for (const int64_t position : positions.subspan(run.begin, run.size())) {
        MayPauseAt(position);
        AddRun({.begin = position, .end = position + 1}, received[rank]);
      }
    }
  }
  return {*transport_, sent_, std::move(received)};
}

ShufflePlan ShufflePlan::OfParts(std::span<const int64_t> starts_before,
                                 std::span<const int64_t> starts_after) const {
  return {*transport_, PartsOf(sent_, starts_before), PartsOf(received_, starts_after)};
}

RowTexts ShufflePlan::Move(const RowTexts& texts) const {
  RowVector<int64_t> sizes(texts.size());
  for (int64_t i = 0; i < texts.size(); ++i) sizes[i] = std::ssize(texts[i]);
  RowTexts moved;
  sizes = Move(sizes);
  moved.starts.reserve(sizes.size() + 1);
  for (const int64_t size : std::exchange(sizes, {}))
    moved.starts.push_back(moved.starts.back() + size);
  moved.bytes = OfParts(texts.starts, moved.starts).Move(texts.bytes);
  return moved;
}

void AddRun(Range run, RowVector<Range>& runs) {
  if (run.empty()) return;
  if (!runs.empty() && runs.back().end == run.begin) {
    runs.back().end = run.end;
  } else {
    runs.push_back(run);
  }
}

std::vector<std::vector<int64_t>> GatherOnAll(Transport& transport, std::span<const int64_t> own) {
  transport.BeforeExchange();
  std::string message;
  AppendRaw(std::ssize(own), message);
  for (const int64_t number : own) AppendRaw(number, message);
  Reduce(
      transport, [&message](int /*child*/, const std::string& more) { message += more; },
      [&message] { return message; });
  Broadcast(transport, message);
  std::vector<std::vector<int64_t>> all(transport.ranks());
  absl::string_view rest = message;
  for (std::vector<int64_t>& numbers : all) {
    numbers.resize(ConsumeRaw<int64_t>(rest));
    for (int64_t& number : numbers) number = ConsumeRaw<int64_t>(rest);
  }
  return all;
}

PrefixSum SumOverRanks(Transport& transport, int64_t own) {
  PrefixSum sum;
  for (int rank = 0; const std::vector<int64_t>& part : GatherOnAll(transport, {&own, 1})) {
    if (rank++ < transport.rank()) sum.on_lower_ranks += part[0];
    sum.total += part[0];
  }
  return sum;
}

}  // namespace emfold
