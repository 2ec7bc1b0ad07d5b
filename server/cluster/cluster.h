#ifndef EMFOLD_SERVER_CLUSTER_CLUSTER_H_
#define EMFOLD_SERVER_CLUSTER_CLUSTER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/cluster/memory_budget.h"
#include "worker/base/aligned_vector.h"
#include "worker/base/time_slice.h"
#include "worker/comm/transport.h"
#include "worker/protocol/commands.pb.h"
#include "worker/runtime/rank.h"

namespace emfold {

class Model;
class ThreadPool;
class Worker;

// The time that a command took on rank 0, excluding other work that ran between its slices.
struct CommandSeconds {
  double broadcast = 0;
  double accumulate = 0;
  double reduce = 0;

  double total() const { return broadcast + accumulate + reduce; }
  CommandSeconds& operator+=(const CommandSeconds& other) {
    broadcast += other.broadcast;
    accumulate += other.accumulate;
    reduce += other.reduce;
    return *this;
  }
};

// The timings of one command, over all its slices, for the metrics.
struct CommandReport {
  // Whether it was a pass over the data that ends in a sum.
  bool is_round = false;
  CommandSeconds seconds;
  const google::protobuf::RepeatedPtrField<RankReport>* ranks = nullptr;
};

// Rank 0's interface to all the ranks, including its own Worker. Loads and jobs do their
// distributed work through Run, which broadcasts a Command, has every rank execute it, and reduces
// the answers.
//
// Only one thread at a time may run commands: the one that holds the Turn.
class Cluster {
 public:
  struct Hooks {
    std::function<void(const CommandReport&)> observe = [](const CommandReport&) {};
    // Called before each command and each slice, except commands that only free resources. It may
    // let other threads run commands meanwhile. If it fails, the command fails with its error.
    std::function<absl::Status()> give_way = [] { return absl::OkStatus(); };
    StratumWorker work_on_stratum = nullptr;
  };

  struct Result {
    Reply reply;
    // One for each pass.
    std::vector<AlignedVector<double>> totals;
    CommandSeconds seconds;
  };

  // Agrees with the other ranks on the best instruction set that all of them have.
  Cluster(Transport& transport, RankLimits limits, Hooks hooks);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  // Tells the other ranks to shut down.
  ~Cluster();

  int ranks() const { return transport_.ranks(); }
  const std::vector<int>& threads_of_ranks() const { return threads_of_ranks_; }
  // The total over all the ranks.
  int threads() const { return std::reduce(threads_of_ranks_.begin(), threads_of_ranks_.end()); }
  const std::string& instruction_set() const { return instruction_set_; }
  MemoryBudget& memory() const { return *memory_; }
  // Rank 0's threads, which are free between commands.
  ThreadPool& pool() const;

  // Returns a new id for a dataset or an open model.
  uint64_t NewHandle() { return ++last_handle_; }

  // Broadcasts the command, executes it on every rank, and returns the reduced answer. `texts` are
  // the contents of its pieces, if it parses any. After an error the ranks can still run commands.
  absl::StatusOr<Result> Run(Command command, std::vector<std::string> texts = {});

  // Shares `model` with rank 0's Worker, which then needs no copy of the model opened under
  // `handle`.
  void LendModel(uint64_t handle, std::shared_ptr<const Model> model);

  // For a cluster of one rank: gives it a shard, and returns what a command that made it would.
  Reply Adopt(uint64_t handle, Shard shard);

  // Runs work that only rank 0 does as a PausableTask, and lets other threads have turns between
  // its slices. It may overlap their commands, so it must not run a command, claim memory or close
  // a session. The time that it takes is added to `*seconds`.
  using Work = absl::FunctionRef<absl::Status()>;
  absl::Status ComputeInSlices(Work work, double* seconds = nullptr);
  // Calls ComputeInSlices if the work touches enough `values` to take long, and otherwise runs it
  // directly.
  absl::Status Compute(int64_t values, Work work, double* seconds = nullptr);

 private:
  using Shared = std::shared_ptr<const Command>;

  absl::StatusOr<Result> RunInSlices(const Shared& command, CommandReport& report);
  // Repeats one step of a long command until that step has finished. On an error it abandons the
  // command.
  absl::Status Repeat(const Shared& step, CommandReport& report);
  // Sends a large command ahead in pieces, and returns a short one that refers to it. Returns any
  // other command unchanged.
  absl::StatusOr<Shared> Stage(const Shared& command, CommandReport& report);
  absl::Status SendPieces(const Command& command, uint64_t handle, CommandReport& report);
  // If `sent` is not null, the other ranks get it in place of `command`.
  absl::StatusOr<Result> RunOnce(const Shared& command, std::vector<std::string> texts,
                                 CommandReport& report, const Command* sent = nullptr);
  absl::StatusOr<Result> RunOnAllRanks(const Shared& command, const Command& sent,
                                       std::vector<std::string> texts, CommandReport& report);

  Transport& transport_;
  std::unique_ptr<Worker> worker_;
  Hooks hooks_;
  bool is_nested_;
  std::string instruction_set_;
  std::vector<int> threads_of_ranks_;
  std::unique_ptr<MemoryBudget> memory_;
  uint64_t last_handle_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_CLUSTER_CLUSTER_H_
