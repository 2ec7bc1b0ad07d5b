// The ways in which the service is asked to stop.
#ifndef EMFOLD_SERVER_STOP_REQUEST_H_
#define EMFOLD_SERVER_STOP_REQUEST_H_

namespace emfold {

// Call before any thread starts. A rank then ignores these signals until it waits for them. Only
// rank 0 does, and it lets the others go in good order.
void BlockStopSignals();

// Returns on SIGTERM, SIGINT, SIGHUP or SIGUSR1 (which mpirun forwards at once, where it holds
// SIGTERM back for a second), or, if asked, when standard input closes.
void AwaitStopRequest(bool watch_standard_input);

}  // namespace emfold

#endif  // EMFOLD_SERVER_STOP_REQUEST_H_
