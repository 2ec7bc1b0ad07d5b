#include "worker/runtime/rank.h"

#include "worker/runtime/worker.h"

namespace emfold {

void ServeRankZero(Transport& transport, RankLimits limits, StratumWorker work_on_stratum) {
  Worker(transport, limits, work_on_stratum).Serve();
}

}  // namespace emfold
