#ifndef EMFOLD_WORKER_COMM_TRANSPORT_H_
#define EMFOLD_WORKER_COMM_TRANSPORT_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace emfold {

// Point-to-point messages between ranks, of any size and delivered in order. The collectives are
// built on it. The service uses MpiTransport, and the tests run their ranks as threads.
//
// No call reports failure, because losing a rank ends all the ranks. Only one thread at a time may
// use a transport.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;

  // May wait until the other rank receives.
  virtual void Send(int to, absl::string_view message) = 0;
  virtual std::string Receive(int from) = 0;
  // Starts a send, and does not wait for the other rank. The message must stay as it is until Flush
  // has returned. A transport whose Send can wait must override both.
  virtual void Post(int to, absl::string_view message) { Send(to, message); }
  virtual void Flush() {}

  // Called on every rank at the start of an Exchange, when no message is in flight. A long command
  // overrides it to pause there.
  virtual void BeforeExchange() {}
  // The total size of the messages sent so far.
  virtual int64_t bytes_sent() const = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_COMM_TRANSPORT_H_
