// What a rank's thread does with one stratum. It makes a cluster of one rank in its own process,
// and runs an ordinary fit or score on that. So there is no round trip, and the bits are those of a
// job on the stratum's rows alone.
#ifndef EMFOLD_SERVER_FIT_STRATA_STRATUM_WORK_H_
#define EMFOLD_SERVER_FIT_STRATA_STRATUM_WORK_H_

#include "worker/runtime/rank.h"

namespace emfold {

// A StratumWorker.
absl::Status WorkOnStratum(const StratumTask& task, Reply::Stratum& outcome);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_STRATA_STRATUM_WORK_H_
