#ifndef EMFOLD_WORKER_RUNTIME_FOR_STRATA_H_
#define EMFOLD_WORKER_RUNTIME_FOR_STRATA_H_

#include "worker/base/thread_pool.h"
#include "worker/runtime/rank.h"

namespace emfold {

// One rank's part of a ForStrata. The rank's threads are shared among the tasks that run at once.
void WorkOnStrata(const Command::ForStrata& command, int rank, const Shard& strata,
                  StratumWorker work, ThreadPool& pool, Reply& reply);

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_FOR_STRATA_H_
