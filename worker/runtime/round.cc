#include "worker/runtime/round.h"

#include <utility>

#include "proto/support/status.h"
#include "worker/base/stopwatch.h"

namespace emfold {

void Round::Add(Command::Round::Part part, Receiver receive) {
  *command_.mutable_round()->add_parts() = std::move(part);
  receivers_.push_back(std::move(receive));
}

absl::Status Round::Run(Cluster& cluster) {
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, cluster.Run(command_));
  const Stopwatch stopwatch;
  for (size_t part = 0; part < receivers_.size(); ++part)
    EMFOLD_RETURN_IF_ERROR(receivers_[part](result.totals[part]));
  seconds_receiving_ = stopwatch.Seconds();
  return absl::OkStatus();
}

}  // namespace emfold
