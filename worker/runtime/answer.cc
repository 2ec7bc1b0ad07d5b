#include "worker/runtime/answer.h"

#include <utility>

#include "proto/support/job_state.h"
#include "proto/support/status.h"
#include "worker/comm/collectives.h"
#include "worker/data/schema.h"

namespace emfold {

absl::Status Answer::status() const { return ToStatus(reply_.error()); }

void Answer::Note(const absl::Status& status) {
  if (!status.ok() && !reply_.has_error()) *reply_.mutable_error() = ToError(status);
}

void Answer::AddPass(std::unique_ptr<Pass> pass, const Shard& shard) {
  if (pass->adds() && pass->size() > PiecewiseSum::kPiece)
    long_sums_.try_emplace(static_cast<int>(sums_.size()), pass->size());
  shards_.push_back(&shard);
  sums_.push_back(passes_.emplace_back(std::move(pass))->NewSum());
}

absl::Status Answer::RunPasses(ThreadPool& pool) {
  for (size_t i = 0; i < sums_.size(); ++i)
    EMFOLD_RETURN_IF_ERROR(RunPass(*passes_[i], *shards_[i], pool, sums_[i]));
  return absl::OkStatus();
}

std::vector<AlignedVector<double>> Answer::Totals() {
  std::vector<AlignedVector<double>> totals;
  totals.reserve(sums_.size());
  for (size_t i = 0; i < sums_.size(); ++i)
    passes_[i]->Finish(totals.emplace_back(sums_[i].Total()));
  return totals;
}

void Answer::Reduce(Transport& transport) {
  emfold::Reduce(
      transport, [this](int child, const std::string& message) { Fold(child, message); },
      [this] { return Serialise(); });
  for (const auto& [position, sum] : long_sums_) {
    if (reply_.has_error()) {
      sum.Discard(transport);
    } else {
      sum.Run(transport, sums_[position]);
    }
  }
}

void Answer::Fold(int child, const std::string& message) {
  RankReport& own = *reply_.mutable_ranks(0);
  own.set_messages_folded(own.messages_folded() + 1);
  Reply other;
  if (!other.ParseFromString(message)) Note(absl::DataLossError("a rank's reply is unreadable"));
  Note(ToStatus(other.error()));
  for (const Reply::Subtree& subtree : other.subtrees()) {
    const Range chunks = {.begin = subtree.first_chunk(), .end = subtree.end_chunk()};
    if (subtree.following() > 0) {
      long_sums_.try_emplace(subtree.sum(), subtree.following()).first->second.Await(child, chunks);
    } else if (!reply_.has_error()) {
      sums_[subtree.sum()].Add(
          {.chunks = chunks, .values = {subtree.values().begin(), subtree.values().end()}});
    }
  }
  for (int j = 0; j < other.columns_size() && !reply_.has_error(); ++j) {
    MergeColumnInfo(other.columns(j), *reply_.mutable_columns(j));
  }
  // The other lists simply join.
  other.clear_error();
  other.clear_subtrees();
  other.clear_columns();
  reply_.MergeFrom(other);
}

std::string Answer::Serialise() {
  for (int sum = 0; sum < std::ssize(sums_) && !reply_.has_error(); ++sum) {
    const auto add = [&](Range chunks) {
      Reply::Subtree* sent = reply_.add_subtrees();
      sent->set_sum(sum);
      sent->set_first_chunk(chunks.begin);
      sent->set_end_chunk(chunks.end);
      return sent;
    };
    if (const auto found = long_sums_.find(sum); found != long_sums_.end()) {
      for (const Range chunks : found->second.Announce(sums_[sum]))
        add(chunks)->set_following(passes_[sum]->size());
      continue;
    }
    for (const TreeSum::Subtree& subtree : sums_[sum].Release())
      add(subtree.chunks)->mutable_values()->Add(subtree.values.begin(), subtree.values.end());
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
