#include "worker/runtime/answer.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "worker/comm/collectives.h"
#include "worker/data/schema.h"

namespace emfold {
namespace {

constexpr int64_t kValuesInSlice = 64 * kLongSumValues;

Reply::Subtree& AddSubtree(int sum, Range chunks, Reply& reply) {
  Reply::Subtree& sent = *reply.add_subtrees();
  sent.set_sum(sum);
  sent.set_first_chunk(chunks.begin);
  sent.set_end_chunk(chunks.end);
  return sent;
}

Range ChunksOf(const Reply::Subtree& subtree) {
  return {.begin = subtree.first_chunk(), .end = subtree.end_chunk()};
}

}  // namespace

absl::Status Answer::status() const { return ToStatus(reply_.error()); }

void Answer::Note(const absl::Status& status) {
  if (!status.ok() && !reply_.has_error()) *reply_.mutable_error() = ToError(status);
}

void Answer::AddPass(std::unique_ptr<Pass> pass, const Shard& shard) {
  if (has_long_sums_ && pass->adds() && pass->size() > kLongSumValues)
    long_sums_.try_emplace(static_cast<int>(sums_.size()), pass->size());
  shards_.push_back(&shard);
  sums_.push_back(passes_.emplace_back(std::move(pass))->NewSum());
}

absl::Status Answer::RunPasses(ThreadPool& pool, int64_t memory_limit) {
  for (size_t i = 0; i < sums_.size(); ++i)
    EMFOLD_RETURN_IF_ERROR(RunPass(*passes_[i], *shards_[i], pool, memory_limit, sums_[i]));
  return absl::OkStatus();
}

std::vector<AlignedVector<double>> Answer::Totals() {
  std::vector<AlignedVector<double>> totals;
  totals.reserve(sums_.size());
  for (TreeSum& sum : sums_) totals.push_back(sum.Total());
  return totals;
}

bool Answer::needs_slices() const {
  int64_t values = 0;
  for (const auto& [position, size] : long_sums_) values += size;
  return values > kValuesInSlice;
}

bool Answer::AddUpSlice(Transport& transport) {
  if (!added_up_) {
    added_up_ = 0;
    return false;
  }
  const auto [position, size] = *long_sums_.begin();
  const Range values = {.begin = *added_up_, .end = std::min(*added_up_ + kValuesInSlice, size)};
  SumPiecewise(transport, sums_[position], size, values);
  added_up_ = values.end % size;
  if (added_up_ == 0) long_sums_.erase(long_sums_.begin());
  return long_sums_.empty();
}

void Answer::Reduce(Transport& transport) {
  emfold::Reduce(
      transport, [this](int /*child*/, const std::string& message) { Fold(message); },
      [this] { return Serialise(); });
  if (has_long_sums_) AddUpLongSums(transport);
}

// A rank that has failed may lack the sums, so all first learn whether any has.
void Answer::AddUpLongSums(Transport& transport) {
  std::string verdict = reply_.has_error() ? "failed" : "";
  Broadcast(transport, verdict);
  if (!verdict.empty()) return;
  for (const auto& [position, size] : long_sums_)
    SumPiecewise(transport, sums_[position], size, {.end = size});
}

void Answer::Fold(const std::string& message) {
  RankReport& own = *reply_.mutable_ranks(0);
  own.set_messages_folded(own.messages_folded() + 1);
  Reply other;
  if (!other.ParseFromString(message)) Note(absl::DataLossError("a rank's reply is unreadable"));
  Note(ToStatus(other.error()));
  for (const Reply::Subtree& subtree : other.subtrees()) {
    if (reply_.has_error()) continue;
    sums_[subtree.sum()].Add({.chunks = ChunksOf(subtree),
                              .values = {subtree.values().begin(), subtree.values().end()}});
  }
  for (int j = 0; j < other.columns_size() && !reply_.has_error(); ++j) {
    MergeColumnInfo(other.columns(j), *reply_.mutable_columns(j));
  }
  // The other repeated fields are concatenated.
  other.clear_error();
  other.clear_subtrees();
  other.clear_columns();
  reply_.MergeFrom(other);
}

std::string Answer::Serialise() {
  for (int sum = 0; sum < std::ssize(sums_) && !reply_.has_error(); ++sum) {
    if (long_sums_.contains(sum)) continue;
    for (const TreeSum::Subtree& subtree : sums_[sum].Release()) {
      AddSubtree(sum, subtree.chunks, reply_)
          .mutable_values()
          ->Add(subtree.values.begin(), subtree.values.end());
    }
  }
  // Protobuf cannot write 2 GiB.
  if (reply_.ByteSizeLong() > std::numeric_limits<int>::max()) {
    reply_.clear_subtrees();
    reply_.clear_columns();
    Note(absl::ResourceExhaustedError("a rank's result is over 2 GiB; use a smaller model"));
  }
  return reply_.SerializeAsString();
}

}  // namespace emfold
