#ifndef EMFOLD_WORKER_COMM_TRANSPORT_H_
#define EMFOLD_WORKER_COMM_TRANSPORT_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace emfold {

// Ordered messages of any size between ranks. No call reports failure: a lost rank ends the whole
// world. One thread at a time may use a transport.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;

  // May wait until the other rank receives.
  virtual void Send(int to, absl::string_view message) = 0;
  virtual std::string Receive(int from) = 0;

  // Every rank calls it at the start of an exchange, when no message is on its way.
  virtual void BeforeExchange() {}
  // Since start-up.
  virtual int64_t bytes_sent() const = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_COMM_TRANSPORT_H_
