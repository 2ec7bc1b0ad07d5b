#ifndef EMFOLD_TESTS_SUPPORT_THREAD_WORLD_H_
#define EMFOLD_TESTS_SUPPORT_THREAD_WORLD_H_

#include <functional>

#include "worker/comm/transport.h"

namespace emfold {

// Runs `rank_main` once for each rank, on threads. As with a large MPI message, a send waits for
// its receive, so an order of calls that could deadlock does.
void RunWorld(int ranks, const std::function<void(Transport&)>& rank_main);

}  // namespace emfold

#endif  // EMFOLD_TESTS_SUPPORT_THREAD_WORLD_H_
