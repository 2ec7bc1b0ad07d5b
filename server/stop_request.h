#ifndef EMFOLD_SERVER_STOP_REQUEST_H_
#define EMFOLD_SERVER_STOP_REQUEST_H_

namespace emfold {

// Returns on a stop signal or, if asked, when standard input closes. Every rank blocks those
// signals, and only rank 0 waits for them, so that it can let the others go in good order.
void AwaitStopRequest(bool watch_standard_input);

}  // namespace emfold

#endif  // EMFOLD_SERVER_STOP_REQUEST_H_
