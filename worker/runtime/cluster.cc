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

Cluster::Cluster(Transport& transport, RankLimits limits, Hooks hooks)
    : transport_(transport),
      worker_(std::make_unique<Worker>(transport, limits)),
      hooks_(std::move(hooks)) {
  Command command;
  command.mutable_greet();
  auto common = ~uint64_t{0};
  const Result greeted = Run(command).value();
  for (const uint64_t sets : greeted.reply.instruction_sets()) common &= sets;
  threads_of_ranks_.assign(greeted.reply.threads().begin(), greeted.reply.threads().end());
  const auto& memory_limits = greeted.reply.memory_limits();
  memory_ = std::make_unique<MemoryBudget>(RankBytes(memory_limits.begin(), memory_limits.end()));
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
  const bool tidies_up =
      command.has_drop_dataset() || command.has_close_model() || command.has_shut_down();
  if (!tidies_up) EMFOLD_RETURN_IF_ERROR(hooks_.give_way());
  CommandReport report;
  EMFOLD_ASSIGN_OR_RETURN(Result result, command.is_long()
                                             ? RunInSlices(command, report)
                                             : RunOnce(command, std::move(texts), report));
  report.ranks = &result.reply.ranks();
  hooks_.observe(report);
  result.seconds = report.seconds;
  return result;
}

absl::StatusOr<Cluster::Result> Cluster::RunInSlices(const Command& command,
                                                     CommandReport& report) {
  EMFOLD_ASSIGN_OR_RETURN(Result slice, RunOnce(command, {}, report));
  Command next;
  next.set_ticket(slice.reply.ticket());
  while (slice.reply.is_unfinished()) {
    if (absl::Status status = hooks_.give_way(); !status.ok()) {
      next.mutable_abandon();
      RunOnce(next, {}, report).IgnoreError();
      return status;
    }
    next.mutable_proceed();
    EMFOLD_ASSIGN_OR_RETURN(slice, RunOnce(next, {}, report));
  }
  next.mutable_collect();
  return RunOnce(next, {}, report);
}

absl::StatusOr<Cluster::Result> Cluster::RunOnce(const Command& command,
                                                 std::vector<std::string> texts,
                                                 CommandReport& report) {
  try {
    return RunOnAllRanks(command, std::move(texts), report);
  } catch (const std::bad_alloc&) {
    if (ranks() == 1) throw;
    // The other ranks are part of the way through the command, and would misread the next one.
    std::cerr << "emfold-server: rank 0 ran out of memory while talking to the other ranks\n";
    std::_Exit(1);
  }
}

absl::StatusOr<Cluster::Result> Cluster::RunOnAllRanks(const Command& command,
                                                       std::vector<std::string> texts,
                                                       CommandReport& report) {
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
  report.seconds.broadcast += stopwatch.Lap();
  Answer answer = worker_->Execute(command, std::move(own_texts));
  report.seconds.accumulate += stopwatch.Lap();
  answer.Reduce(transport_);
  Result result;
  if (answer.is_sum() && answer.status().ok()) result.totals = answer.Totals();
  report.is_round = answer.is_sum();
  report.seconds.reduce += stopwatch.Lap();
  EMFOLD_RETURN_IF_ERROR(answer.status());
  result.reply = std::move(answer.reply());
  return result;
}

void ServeRankZero(Transport& transport, RankLimits limits) { Worker(transport, limits).Serve(); }

}  // namespace emfold
