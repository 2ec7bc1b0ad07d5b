#include "worker/runtime/answer.h"

#include <utility>

#include "proto/support/job_state.h"
#include "worker/data/schema.h"

namespace emfold {

absl::Status Answer::status() const { return ToStatus(reply_.error()); }

void Answer::Note(const absl::Status& status) {
  if (!status.ok() && !reply_.has_error()) *reply_.mutable_error() = ToError(status);
}

TreeSum& Answer::StartSum(std::unique_ptr<Pass> pass) {
  return sums_.emplace_back(passes_.emplace_back(std::move(pass))->NewSum());
}

std::vector<std::vector<double>> Answer::Totals() {
  std::vector<std::vector<double>> totals;
  totals.reserve(sums_.size());
  for (TreeSum& sum : sums_) totals.push_back(std::move(sum).Total());
  return totals;
}

void Answer::Fold(const std::string& message) {
  Reply other;
  if (!other.ParseFromString(message)) Note(absl::DataLossError("a rank's reply is unreadable"));
  Note(ToStatus(other.error()));
  if (!reply_.has_error()) {
    for (const Reply::Subtree& subtree : other.subtrees()) {
      sums_[subtree.sum()].Add(
          {.chunks = {.begin = subtree.first_chunk(), .end = subtree.end_chunk()},
           .values = {subtree.values().begin(), subtree.values().end()}});
    }
    for (int j = 0; j < other.columns_size(); ++j) {
      MergeColumnInfo(other.columns(j), *reply_.mutable_columns(j));
    }
  }
  // The other lists simply join.
  other.clear_error();
  other.clear_subtrees();
  other.clear_columns();
  reply_.MergeFrom(other);
}

std::string Answer::Serialise() && {
  for (int sum = 0; sum < std::ssize(sums_) && !reply_.has_error(); ++sum) {
    for (const TreeSum::Subtree& subtree : std::move(sums_[sum]).Release()) {
      Reply::Subtree& sent = *reply_.add_subtrees();
      sent.set_sum(sum);
      sent.set_first_chunk(subtree.chunks.begin);
      sent.set_end_chunk(subtree.chunks.end);
      sent.mutable_values()->Add(subtree.values.begin(), subtree.values.end());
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
