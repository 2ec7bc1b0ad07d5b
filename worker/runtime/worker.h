#ifndef EMFOLD_WORKER_RUNTIME_WORKER_H_
#define EMFOLD_WORKER_RUNTIME_WORKER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "worker/base/thread_pool.h"
#include "worker/comm/transport.h"
#include "worker/runtime/answer.h"
#include "worker/runtime/commands.pb.h"
#include "worker/runtime/lanes.h"
#include "worker/runtime/open_model.h"

namespace emfold {

// One rank's resident shards, and its part in each command. Rank 0 has one too.
class Worker {
 public:
  Worker(Transport& transport, int threads) : transport_(transport), pool_(threads) {}

  // For the ranks after 0: obeys commands until one says to shut down.
  void Serve();

  // Does this rank's part of a command that has been broadcast. `texts` are its pieces to parse.
  Answer Execute(const Command& command, std::vector<std::string> texts);

  ThreadPool& pool() { return pool_; }

 private:
  absl::Status Dispatch(const Command& command, std::vector<std::string> texts, Answer& answer);
  Shard Gather(const Command& command);
  void MakeShard(const Command& command, Reply& reply);
  absl::Status RunRound(const Command::Round& round, Answer& answer);
  absl::Status Open(const Command& command);
  absl::Status Profile(const Command& command, Answer& answer);
  absl::Status Run(std::unique_ptr<Pass> pass, const Shard& shard, Answer& answer);
  void CountResident();

  Transport& transport_;
  ThreadPool pool_;
  std::map<uint64_t, Lanes> loads_;
  std::map<uint64_t, std::shared_ptr<Shard>> shards_;
  std::map<uint64_t, OpenModel> models_;
  RankReport report_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_WORKER_H_
