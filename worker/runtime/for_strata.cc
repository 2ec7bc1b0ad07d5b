#include "worker/runtime/for_strata.h"

#include <algorithm>
#include <atomic>

#include "proto/cpp/api/job_state.h"
#include "worker/base/out_of_memory.h"

namespace emfold {

void WorkOnStrata(const Command::ForStrata& command, int rank, const Shard& strata,
                  StratumWorker work, ThreadPool& pool, Reply& reply) {
  const Command::ForStrata::Rank& own = command.ranks(rank);
  const int at_once = std::min(own.at_once(), own.tasks_size());
  for (int i = 0; i < own.tasks_size(); ++i) reply.add_strata();
  std::atomic<int> next = 0;
  pool.ParallelFor(at_once, [&](int /*lane*/, int /*thread*/) {
    const RankLimits limits = {
        .threads = pool.threads() / at_once, .memory_bytes = own.memory_bytes(), .is_nested = true};
    for (int i = next++; i < own.tasks_size(); i = next++) {
      const Command::ForStrata::Task& task = own.tasks(i);
      const Range all = (*strata.groups())[task.stratum() - strata.observations().begin];
      const Range rows = Range{.begin = task.begin(), .end = task.end()}.Shifted(all.begin);
      Reply::Stratum& outcome = *reply.mutable_strata(i);
      const absl::Status status = CatchOutOfMemory([&] {
        return work(
            {.command = command, .task = task, .strata = strata, .rows = rows, .limits = limits},
            outcome);
      });
      if (!status.ok()) *outcome.mutable_error() = ToError(status);
    }
  });
}

}  // namespace emfold
