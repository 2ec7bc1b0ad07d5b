#include "worker/runtime/cluster.h"

#include <cstdlib>
#include <iostream>
#include <limits>
#include <new>
#include <utility>

#include "proto/support/status.h"
#include "worker/base/stopwatch.h"
#include "worker/comm/collectives.h"
#include "worker/kernels/instruction_set.h"
#include "worker/runtime/worker.h"

namespace emfold {

Cluster::Cluster(Transport& transport, int threads, Observer observer)
    : transport_(transport),
      worker_(std::make_unique<Worker>(transport, threads)),
      observer_(std::move(observer)) {
  Command command;
  command.mutable_greet();
  auto common = ~uint64_t{0};
  const Result greeted = Run(command).value();
  for (const uint64_t sets : greeted.reply.instruction_sets()) common &= sets;
  threads_of_ranks_.assign(greeted.reply.threads().begin(), greeted.reply.threads().end());
  command.mutable_greet()->set_instruction_sets(static_cast<int64_t>(common));
  Run(command).IgnoreError();
  instruction_set_ = kernels::InstructionSetInUse();
}

Cluster::~Cluster() {
  Command command;
  command.mutable_shut_down();
  Run(command).IgnoreError();
}

ThreadPool& Cluster::pool() const { return worker_->pool(); }

absl::StatusOr<Cluster::Result> Cluster::Run(const Command& command,
                                             std::vector<std::string> texts) {
  try {
    return RunOnAllRanks(command, std::move(texts));
  } catch (const std::bad_alloc&) {
    if (ranks() == 1) throw;
    // The other ranks are part of the way through the command, and would misread the next one.
    std::cerr << "emfold-server: rank 0 ran out of memory while talking to the other ranks\n";
    std::_Exit(1);
  }
}

absl::StatusOr<Cluster::Result> Cluster::RunOnAllRanks(const Command& command,
                                                       std::vector<std::string> texts) {
  Stopwatch stopwatch;
  if (ranks() > 1) {
    if (command.ByteSizeLong() > std::numeric_limits<int>::max()) {
      return absl::ResourceExhaustedError("the model or the data's labels take over 2 GiB");
    }
    std::string message = command.SerializeAsString();
    Broadcast(transport_, message);
  }
  std::vector<std::string> own_texts;
  for (int i = 0; i < std::ssize(texts); ++i) {
    if (const int rank = command.parse_pieces().pieces(i).rank(); rank > 0) {
      transport_.Send(rank, texts[i]);
    } else {
      own_texts.push_back(std::move(texts[i]));
    }
  }
  const double broadcast_seconds = stopwatch.Lap();
  Answer answer = worker_->Execute(command, std::move(own_texts));
  const double accumulate_seconds = stopwatch.Lap();
  answer.Reduce(transport_);
  Result result;
  if (answer.is_sum() && answer.status().ok()) result.totals = answer.Totals();
  observer_({.is_round = answer.is_sum(),
             .broadcast_seconds = broadcast_seconds,
             .accumulate_seconds = accumulate_seconds,
             .reduce_seconds = stopwatch.Lap(),
             .ranks = answer.reply().ranks()});
  EMFOLD_RETURN_IF_ERROR(answer.status());
  result.reply = std::move(answer.reply());
  return result;
}

void ServeRankZero(Transport& transport, int threads) { Worker(transport, threads).Serve(); }

}  // namespace emfold
