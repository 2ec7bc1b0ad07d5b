#ifndef EMFOLD_WORKER_COMM_MPI_TRANSPORT_H_
#define EMFOLD_WORKER_COMM_MPI_TRANSPORT_H_

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "worker/comm/transport.h"

namespace emfold {

// The Transport over MPI. It owns the process's MPI world from MPI_Init to MPI_Finalize, which has
// one rank if no launcher started the process. Construct it once, on the main thread, before any
// other thread starts.
class MpiTransport final : public Transport {
 public:
  MpiTransport();
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override;

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }
  int ranks_on_this_host() const { return ranks_on_this_host_; }
  const std::vector<std::string>& hosts() const { return hosts_; }
  // The other end of the latest send or receive, which the Watchdog pings. Thread-safe.
  int peer() const { return peer_; }

  void Send(int to, absl::string_view message) override;
  std::string Receive(int from) override;
  void Post(int to, absl::string_view message) override;
  void Flush() override;
  int64_t bytes_sent() const override { return bytes_sent_; }

 private:
  struct Posted;

  // Oldest first.
  std::vector<Posted> posted_;
  int rank_ = 0;
  int ranks_ = 1;
  int ranks_on_this_host_ = 1;
  std::vector<std::string> hosts_;
  std::atomic<int> peer_ = 0;
  int64_t bytes_sent_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_COMM_MPI_TRANSPORT_H_
