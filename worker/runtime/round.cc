#include "worker/runtime/round.h"

#include <utility>

#include "proto/support/status.h"
#include "worker/base/stopwatch.h"

namespace emfold {

void Round::Add(Command::Round::Part part, Pace pace, Receiver receive) {
  paces_.push_back(pace);
  *command_.mutable_round()->add_parts() = std::move(part);
  receivers_.push_back(std::move(receive));
}

absl::Status Round::Run(Cluster& cluster) {
  EMFOLD_RETURN_IF_ERROR(status_);
  double seconds = 0;
  for (const Pace pace : paces_)
    seconds += static_cast<double>(pace.riders) * *pace.seconds_for_rider;
  command_.set_is_long(seconds > kSliceSeconds);
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, cluster.Run(command_));
  seconds_ = result.seconds;
  for (const Pace pace : paces_)
    *pace.seconds_for_rider = seconds_.total() / static_cast<double>(pace.riders);
  const Stopwatch stopwatch;
  for (size_t part = 0; part < receivers_.size(); ++part)
    EMFOLD_RETURN_IF_ERROR(receivers_[part](result.totals[part]));
  seconds_receiving_ = stopwatch.Seconds();
  return absl::OkStatus();
}

}  // namespace emfold
