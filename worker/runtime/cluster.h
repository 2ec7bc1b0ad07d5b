#ifndef EMFOLD_WORKER_RUNTIME_CLUSTER_H_
#define EMFOLD_WORKER_RUNTIME_CLUSTER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/base/aligned_vector.h"
#include "worker/comm/transport.h"
#include "worker/runtime/commands.pb.h"

namespace emfold {

class ThreadPool;
class Worker;

// How one command went.
struct CommandReport {
  // Whether it was a pass over the data that ends in a sum.
  bool is_round = false;
  double broadcast_seconds = 0;
  double accumulate_seconds = 0;
  double reduce_seconds = 0;
  const google::protobuf::RepeatedPtrField<RankReport>& ranks;
};

// Rank 0's hold on all the ranks. Only the thread that owns the transport may run commands.
class Cluster {
 public:
  using Observer = std::function<void(const CommandReport&)>;

  struct Result {
    Reply reply;
    // One for each pass.
    std::vector<AlignedVector<double>> totals;
  };

  // Agrees with the other ranks on the best instruction set that all of them have.
  Cluster(Transport& transport, int threads, Observer observer);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  // Lets the other ranks go.
  ~Cluster();

  int ranks() const { return transport_.ranks(); }
  const std::vector<int>& threads_of_ranks() const { return threads_of_ranks_; }
  // On all the ranks together.
  int threads() const { return std::reduce(threads_of_ranks_.begin(), threads_of_ranks_.end()); }
  const std::string& instruction_set() const { return instruction_set_; }

  // Rank 0's, which are free between commands.
  ThreadPool& pool() const;
  // A number for a dataset or an open model.
  uint64_t NewHandle() { return ++last_handle_; }

  // Broadcast, execute, reduce. The texts are those of the command's pieces. An error leaves the
  // ranks ready for more.
  absl::StatusOr<Result> Run(const Command& command, std::vector<std::string> texts = {});

 private:
  absl::StatusOr<Result> RunOnAllRanks(const Command& command, std::vector<std::string> texts);

  Transport& transport_;
  std::unique_ptr<Worker> worker_;
  Observer observer_;
  std::string instruction_set_;
  std::vector<int> threads_of_ranks_;
  uint64_t last_handle_ = 0;
};

// What every other rank does, until rank 0's Cluster is destroyed.
void ServeRankZero(Transport& transport, int threads);

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_CLUSTER_H_
