// What the server's main needs to run a rank: its limits, and the main loop of the ranks after 0.
#ifndef EMFOLD_WORKER_RUNTIME_RANK_H_
#define EMFOLD_WORKER_RUNTIME_RANK_H_

#include <cstdint>
#include <limits>

#include "absl/status/status.h"
#include "worker/comm/transport.h"
#include "worker/data/shard.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// What one rank may use.
struct RankLimits {
  int threads = 1;
  int64_t memory_bytes = std::numeric_limits<int64_t>::max() / 2;
  // For the one rank of a cluster that a StratumWorker makes, inside a command of the real one. It
  // leaves time slices, and all that concerns the whole process, to that command.
  bool is_nested = false;
};

// Does one task of a ForStrata, on the rows of `strata` that it names. Several threads call it at
// once. A whole fit needs the code of rank 0, so the server supplies it.
struct StratumTask {
  const Command::ForStrata& command;
  const Command::ForStrata::Task& task;
  const Shard& strata;
  Range rows;
  RankLimits limits;
};
using StratumWorker = absl::Status (*)(const StratumTask& task, Reply::Stratum& outcome);

// What every rank after 0 does: it runs rank 0's commands until rank 0's Cluster is destroyed.
void ServeRankZero(Transport& transport, RankLimits limits,
                   StratumWorker work_on_stratum = nullptr);

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_RANK_H_
