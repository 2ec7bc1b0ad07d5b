#ifndef EMFOLD_WORKER_RUNTIME_WORKER_H_
#define EMFOLD_WORKER_RUNTIME_WORKER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "worker/base/stopwatch.h"
#include "worker/base/thread_pool.h"
#include "worker/comm/transport.h"
#include "worker/load/parser_pool.h"
#include "worker/load/stored_rows.h"
#include "worker/passes/open_model.h"
#include "worker/runtime/answer.h"
#include "worker/runtime/long_command.h"
#include "worker/runtime/rank.h"
#include "worker/runtime/staging_area.h"

namespace emfold {

// Holds one rank's state (its loads, shards and open models) and executes its part of each Command.
// The ranks after 0 run Serve. On rank 0, Cluster calls Execute directly.
class Worker {
 public:
  Worker(Transport& transport, RankLimits limits, StratumWorker work_on_stratum)
      : transport_(transport),
        memory_limit_(limits.memory_bytes),
        is_nested_(limits.is_nested),
        work_on_stratum_(work_on_stratum),
        pool_(limits.threads) {}

  // Receives, executes and answers commands until one says to shut down.
  void Serve();

  // Does this rank's part of a command that has been broadcast. `texts` are the contents of its
  // pieces.
  Answer Execute(const std::shared_ptr<const Command>& shared, std::vector<std::string> texts);
  // Frees what the last answer referred to. Call it once that answer is destroyed.
  void EndCommand() { collected_.reset(); }
  // Supplies the model that will be opened under this handle, so that rank 0 need not build a copy.
  void Borrow(uint64_t handle, std::shared_ptr<const Model> model) {
    structures_[handle] = std::move(model);
  }

  // Takes a shard as if a command had made it, and describes it as that would.
  void Adopt(uint64_t handle, std::shared_ptr<Shard> shard, Reply& reply);

  ThreadPool& pool() { return pool_; }
  // Returns the answer of a long command that has finished.
  const Answer& AnswerOf(uint64_t ticket) const { return long_commands_.at(ticket)->answer(); }

 private:
  // The slow part of a command that each rank does alone.
  using Work = std::function<absl::Status(ThreadPool&)>;

  void BeginLong(const std::shared_ptr<const Command>& shared, Reply& reply);
  void RunTogether(const Command& command, Transport& transport, Answer& answer);
  void Proceed(uint64_t ticket, Reply& reply);
  absl::Status Dispatch(const Command& command, std::vector<std::string> texts, Answer& answer);
  absl::StatusOr<Work> Prepare(const Command& command, Answer& answer);
  Work PrepareStaging(const Command::Stage& stage);
  Work PrepareBuilding(const Command& command);
  Work PrepareRound(const Command& command, Answer& answer);
  absl::Status PrepareProfile(const Command& command, Answer& answer);
  absl::Status Parse(const Command& command, std::vector<std::string> texts, Reply& reply);
  // A bound on the arrays that a command which makes a shard adds on this rank.
  int64_t BytesToMakeShard(const Command& command);
  Shard BuildShard(const Command& command, Transport& transport, Reply& reply);
  void MakeShard(const Command& command, Transport& transport, Reply& reply);
  absl::Status Open(const Command& command);
  void CountMemory();

  Transport& transport_;
  int64_t memory_limit_;
  bool is_nested_;
  StratumWorker work_on_stratum_;
  ThreadPool pool_;
  std::map<uint64_t, ParserPool> loads_;
  std::map<uint64_t, RestoredRows> restorings_;
  std::map<uint64_t, std::shared_ptr<Shard>> shards_;
  // Both are keyed by the model's handle.
  std::map<uint64_t, std::shared_ptr<const Model>> structures_;
  std::map<uint64_t, OpenModel> models_;
  StagingArea staging_;
  // Keyed by ticket. Every rank assigns the same tickets.
  std::map<uint64_t, std::unique_ptr<LongCommand>> long_commands_;
  uint64_t last_ticket_ = 0;
  // The long command that was collected last, kept alive because its answer refers to it.
  std::unique_ptr<LongCommand> collected_;
  RankReport report_;
  Stopwatch since_counted_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_WORKER_H_
