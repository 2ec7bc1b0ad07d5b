#ifndef EMFOLD_WORKER_COMM_WATCHDOG_H_
#define EMFOLD_WORKER_COMM_WATCHDOG_H_

#include <functional>
#include <memory>

#include "worker/comm/mpi_transport.h"

namespace emfold {

// Notices a rank that is stopped or cut off, which MPI itself would wait on for ever. A thread on
// each rank answers pings however busy the rank is, so a long round is never mistaken for a hang.
//
// Rank 0 pings every rank. Each other rank pings rank 0 and the rank that it is talking to, and
// waits half as long again, so that rank 0 is the one to name a fault that both can see.
class Watchdog {
 public:
  // Called on the watchdog's thread, with the silent rank. It must end the process.
  using OnLoss = std::function<void(int rank, double silent_seconds)>;

  // All the ranks make one together. It is null if MPI allows only one thread, or there is one
  // rank.
  static std::unique_ptr<Watchdog> Start(const MpiTransport& transport, double timeout_seconds,
                                         OnLoss on_loss);
  virtual ~Watchdog() = default;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_COMM_WATCHDOG_H_
