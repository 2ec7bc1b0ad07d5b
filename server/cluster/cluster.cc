#include "server/cluster/cluster.h"

#include <limits>
#include <new>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/base/fatal_error.h"
#include "worker/base/out_of_memory.h"
#include "worker/base/pausable_task.h"
#include "worker/base/stopwatch.h"
#include "worker/comm/collectives.h"
#include "worker/kernels/instruction_set.h"
#include "worker/runtime/worker.h"

namespace emfold {
namespace {

// A command larger than this is sent ahead in pieces.
constexpr size_t kBytesInSlice = size_t{16} << 20U;
constexpr size_t kBytesInPiece = size_t{1} << 20U;

absl::Status Serialise(const Command& command, std::string& message) {
  if (command.ByteSizeLong() > std::numeric_limits<int>::max()) {
    return absl::ResourceExhaustedError(
        "one round's parameters, or the data's labels, take over 2 GiB, which is more than can be "
        "sent to the ranks; use --restarts 1, a smaller model, or one rank");
  }
  message = command.SerializeAsString();
  return absl::OkStatus();
}

std::shared_ptr<Command> StageCommand(uint64_t handle, Command::Stage::Step step) {
  auto command = std::make_shared<Command>();
  command->mutable_stage()->set_handle(handle);
  command->mutable_stage()->set_step(step);
  return command;
}

}  // namespace

Cluster::Cluster(Transport& transport, RankLimits limits, Hooks hooks)
    : transport_(transport),
      worker_(std::make_unique<Worker>(transport, limits, hooks.work_on_stratum)),
      hooks_(std::move(hooks)),
      is_nested_(limits.is_nested) {
  if (is_nested_) {
    threads_of_ranks_ = {limits.threads};
    memory_ = std::make_unique<MemoryBudget>(RankBytes{limits.memory_bytes});
    return;
  }
  Command command;
  command.mutable_handshake();
  auto common = ~uint64_t{0};
  const Result capabilities = Run(command).value();
  for (const uint64_t sets : capabilities.reply.instruction_sets()) common &= sets;
  threads_of_ranks_.assign(capabilities.reply.threads().begin(),
                           capabilities.reply.threads().end());
  const auto& memory_limits = capabilities.reply.memory_limits();
  memory_ = std::make_unique<MemoryBudget>(RankBytes(memory_limits.begin(), memory_limits.end()));
  command.mutable_handshake()->set_instruction_sets(static_cast<int64_t>(common));
  Run(command).IgnoreError();
  instruction_set_ = kernels::InstructionSetInUse();
}

Cluster::~Cluster() {
  Command command;
  command.mutable_shut_down();
  Run(command).IgnoreError();
}

ThreadPool& Cluster::pool() const { return worker_->pool(); }

absl::StatusOr<Cluster::Result> Cluster::Run(Command command, std::vector<std::string> texts) {
  const bool frees_resources =
      command.has_drop_dataset() || command.has_close_model() || command.has_shut_down();
  if (!frees_resources) EMFOLD_RETURN_IF_ERROR(hooks_.give_way());
  if (is_nested_) command.set_is_long(false);
  CommandReport report;
  const Shared shared = std::make_shared<const Command>(std::move(command));
  absl::StatusOr<Result> outcome =
      shared->is_long() ? RunInSlices(shared, report) : RunOnce(shared, std::move(texts), report);
  worker_->EndCommand();
  EMFOLD_ASSIGN_OR_RETURN(Result result, std::move(outcome));
  report.ranks = &result.reply.ranks();
  hooks_.observe(report);
  result.seconds = report.seconds;
  return result;
}

Reply Cluster::Adopt(uint64_t handle, Shard shard) {
  Reply reply;
  worker_->Adopt(handle, std::make_shared<Shard>(std::move(shard)), reply);
  return reply;
}

void Cluster::LendModel(uint64_t handle, std::shared_ptr<const Model> model) {
  worker_->Borrow(handle, std::move(model));
}

// NOLINTNEXTLINE(readability-make-member-function-const): others run commands when it gives way.
absl::Status Cluster::ComputeInSlices(Work work, double* seconds) {
  if (is_nested_) return work();
  absl::Status status;
  PausableTask pausable_task([&] { status = CatchOutOfMemory(work); });
  while (true) {
    const Stopwatch slice;
    const bool is_finished = pausable_task.RunFor(kSliceSeconds);
    if (seconds != nullptr) *seconds += slice.Seconds();
    if (is_finished) return status;
    EMFOLD_RETURN_IF_ERROR(hooks_.give_way());
  }
}

absl::Status Cluster::Compute(int64_t values, Work work, double* seconds) {
  // About a millisecond's work, which pays for a thread.
  constexpr int64_t kValuesWorthSlicing = int64_t{1} << 17U;
  if (values >= kValuesWorthSlicing) return ComputeInSlices(work, seconds);
  const Stopwatch stopwatch;
  absl::Status status = work();
  if (seconds != nullptr) *seconds += stopwatch.Seconds();
  return status;
}

absl::StatusOr<Cluster::Result> Cluster::RunInSlices(const Shared& command, CommandReport& report) {
  EMFOLD_ASSIGN_OR_RETURN(const Shared sent, Stage(command, report));
  EMFOLD_ASSIGN_OR_RETURN(const Result first, RunOnce(command, {}, report, sent.get()));
  const auto next = std::make_shared<Command>();
  next->set_ticket(first.reply.ticket());
  if (first.reply.is_unfinished()) {
    next->mutable_proceed();
    EMFOLD_RETURN_IF_ERROR(Repeat(next, report));
  }
  if (ranks() > 1 && worker_->AnswerOf(next->ticket()).needs_slices()) {
    next->mutable_add_up();
    EMFOLD_RETURN_IF_ERROR(Repeat(next, report));
  }
  next->mutable_collect();
  return RunOnce(next, {}, report);
}

absl::Status Cluster::Repeat(const Shared& step, CommandReport& report) {
  absl::Status status = hooks_.give_way();
  while (status.ok()) {
    const absl::StatusOr<Result> slice = RunOnce(step, {}, report);
    if (slice.ok() && !slice->reply.is_unfinished()) return absl::OkStatus();
    status = slice.ok() ? hooks_.give_way() : slice.status();
  }
  const auto abandon = std::make_shared<Command>();
  abandon->set_ticket(step->ticket());
  abandon->mutable_abandon();
  RunOnce(abandon, {}, report).IgnoreError();
  return status;
}

absl::StatusOr<Cluster::Shared> Cluster::Stage(const Shared& command, CommandReport& report) {
  // Only these two commands carry parameters.
  if (ranks() == 1 || !(command->has_round() || command->has_score_rows()) ||
      command->ByteSizeLong() <= kBytesInSlice)
    return command;
  const uint64_t handle = NewHandle();
  absl::Status status = CatchOutOfMemory([&] { return SendPieces(*command, handle, report); });
  if (status.ok()) return StageCommand(handle, Command::Stage::STEP_RUN);
  RunOnce(StageCommand(handle, Command::Stage::STEP_DROP), {}, report).IgnoreError();
  return status;
}

absl::Status Cluster::SendPieces(const Command& command, uint64_t handle, CommandReport& report) {
  std::string message;
  EMFOLD_RETURN_IF_ERROR(
      ComputeInSlices([&] { return Serialise(command, message); }, &report.seconds.broadcast));
  for (size_t first = 0; first < message.size(); first += kBytesInPiece) {
    EMFOLD_RETURN_IF_ERROR(hooks_.give_way());
    const auto append = StageCommand(handle, Command::Stage::STEP_APPEND);
    append->mutable_stage()->set_size(std::ssize(message));
    append->mutable_stage()->set_piece(message.substr(first, kBytesInPiece));
    EMFOLD_RETURN_IF_ERROR(RunOnce(append, {}, report).status());
  }
  const auto parse = StageCommand(handle, Command::Stage::STEP_PARSE);
  parse->set_is_long(true);
  return RunInSlices(parse, report).status();
}

absl::StatusOr<Cluster::Result> Cluster::RunOnce(const Shared& command,
                                                 std::vector<std::string> texts,
                                                 CommandReport& report, const Command* sent) {
  try {
    return RunOnAllRanks(command, sent == nullptr ? *command : *sent, std::move(texts), report);
  } catch (const std::bad_alloc&) {
    if (ranks() == 1) throw;
    // The other ranks are part of the way through the command, and would misread the next one.
    ReportFatalError("rank 0 ran out of memory while talking to the other ranks");
  }
}

absl::StatusOr<Cluster::Result> Cluster::RunOnAllRanks(const Shared& command, const Command& sent,
                                                       std::vector<std::string> texts,
                                                       CommandReport& report) {
  Stopwatch stopwatch;
  if (ranks() > 1) {
    std::string message;
    EMFOLD_RETURN_IF_ERROR(Serialise(sent, message));
    Broadcast(transport_, message);
  }
  std::vector<std::string> own_texts;
  for (int i = 0; i < std::ssize(texts); ++i) {
    if (const int rank = command->parse_pieces().pieces(i).rank(); rank > 0) {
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

}  // namespace emfold
