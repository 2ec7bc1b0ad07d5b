#ifndef EMFOLD_SERVER_CLUSTER_ROUND_H_
#define EMFOLD_SERVER_CLUSTER_ROUND_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "server/cluster/cluster.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// A set of passes that share one broadcast and one reduction. Each part of a fit adds its passes
// through a ModelSession, the driver calls Run, and each pass's total goes to its receiver. No
// pass's result depends on the others in the round.
class Round {
 public:
  using Receiver = std::function<absl::Status(std::span<double> total)>;

  // Predicts a pass's time, as its number of evaluations times `*seconds_for_evaluation`. Run then
  // updates that figure, as if the pass had taken the whole round.
  struct Cost {
    size_t evaluations;
    double* seconds_for_evaluation;
    // How many values the pass's receiver works on.
    int64_t values;
  };

  void Add(Command::Round::Part part, Cost cost, Receiver receive);
  size_t parts() const { return receivers_.size(); }
  // Gives the outcome of each receiver, from part number `first` to the latest, to `handle`. Its
  // result counts in their place.
  void HandleOutcomes(size_t first, const std::function<absl::Status(absl::Status)>& handle);
  // For receivers that work on more values than their passes' costs say.
  void CountValuesOfReceivers(int64_t values) { other_values_ += values; }
  // Counts the time of a command that prepared one of the passes as the round's own.
  void AddSeconds(const CommandSeconds& seconds) { seconds_ += seconds; }
  // Makes Run fail, unless the status is OK.
  void Require(const absl::Status& status) { status_.Update(status); }
  // Once this is an error, the caller must not give up its turn: see MemoryBudget::NeedOf.
  const absl::Status& status() const { return status_; }

  // Runs the passes, and gives the totals to their receivers in order until one fails. The
  // receivers run inside Cluster::Compute.
  absl::Status Run(Cluster& cluster);
  // After Run: the time that the command took, and the time that the receivers took.
  const CommandSeconds& seconds() const { return seconds_; }
  double seconds_receiving() const { return seconds_receiving_; }

 private:
  Command command_;
  absl::Status status_;
  std::vector<Cost> costs_;
  int64_t other_values_ = 0;
  std::vector<Receiver> receivers_;
  CommandSeconds seconds_;
  double seconds_receiving_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_CLUSTER_ROUND_H_
