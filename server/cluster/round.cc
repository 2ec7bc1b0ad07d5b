#include "server/cluster/round.h"

#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/comm/piecewise_sum.h"

namespace emfold {

void Round::Add(Command::Round::Part part, Cost cost, Receiver receive) {
  costs_.push_back(cost);
  *command_.mutable_round()->add_parts() = std::move(part);
  receivers_.push_back(std::move(receive));
}

void Round::HandleOutcomes(size_t first, const std::function<absl::Status(absl::Status)>& handle) {
  for (Receiver& receiver : std::span(receivers_).subspan(first)) {
    receiver = [handle, receive = std::move(receiver)](std::span<double> total) {
      return handle(receive(total));
    };
  }
}

absl::Status Round::Run(Cluster& cluster) {
  EMFOLD_RETURN_IF_ERROR(status_);
  if (receivers_.empty()) return absl::OkStatus();
  double seconds = 0;
  int64_t values = other_values_;
  for (const Cost cost : costs_) {
    seconds += static_cast<double>(cost.evaluations) * *cost.seconds_for_evaluation;
    values += cost.values;
  }
  command_.set_has_long_sums(values > kLongSumValues && cluster.ranks() > 1);
  command_.set_is_long(seconds > kSliceSeconds);
  EMFOLD_ASSIGN_OR_RETURN(Cluster::Result result, cluster.Run(std::move(command_)));
  seconds_ += result.seconds;
  for (const Cost cost : costs_)
    *cost.seconds_for_evaluation = result.seconds.total() / static_cast<double>(cost.evaluations);
  const auto receive = [&]() -> absl::Status {
    for (size_t part = 0; part < receivers_.size(); ++part)
      EMFOLD_RETURN_IF_ERROR(receivers_[part](result.totals[part]));
    return absl::OkStatus();
  };
  return cluster.Compute(values, receive, &seconds_receiving_);
}

}  // namespace emfold
