// How a caller on the service's machine lends it open files, in place of uploading them. The caller
// sends their descriptors and a ticket to the service's Unix socket, and then calls LoadLentFiles
// with the same ticket. It can lend only what it has opened for reading, so it gains no access.
#ifndef EMFOLD_PROTO_CPP_SUPPORT_LOANS_H_
#define EMFOLD_PROTO_CPP_SUPPORT_LOANS_H_

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "proto/cpp/support/descriptor.h"

namespace emfold {

// Linux passes at most 253 descriptors in one message.
inline constexpr size_t kMaxFilesInLoan = 250;

// Returns a connection, which must stay open until the service has answered. It is not open if the
// desk is on another machine, or belongs to a user other than the caller or root.
Descriptor Lend(absl::string_view desk, absl::string_view ticket,
                std::span<const Descriptor> files);

// The service's end. Loans wait in the kernel until a call collects them. Thread-safe.
class LoanDesk {
 public:
  // Returns null if the system has no such sockets.
  static std::unique_ptr<LoanDesk> Open();

  const std::string& name() const { return name_; }
  // Frees the places of callers that have gone, which the kernel would count against later ones.
  void Tidy();
  // Fails with FAILED_PRECONDITION unless all the files are ordinary ones that are open for
  // reading.
  absl::StatusOr<std::vector<Descriptor>> Collect(absl::string_view ticket);

 private:
  LoanDesk(std::string name, Descriptor listener)
      : name_(std::move(name)), listener_(std::move(listener)) {}

  Descriptor TakeConnection(absl::string_view ticket);

  const std::string name_;
  const Descriptor listener_;
  std::mutex mutex_;
  // Oldest first.
  std::deque<Descriptor> waiting_;
};

}  // namespace emfold

#endif  // EMFOLD_PROTO_CPP_SUPPORT_LOANS_H_
