#include "worker/runtime/worker.h"

#include <malloc.h>

#include <utility>
#include <vector>

#include "proto/support/status.h"
#include "worker/base/out_of_memory.h"
#include "worker/base/stopwatch.h"
#include "worker/comm/collectives.h"
#include "worker/kernels/instruction_set.h"
#include "worker/runtime/concatenate.h"
#include "worker/runtime/model_passes.h"
#include "worker/runtime/profile_pass.h"
#include "worker/runtime/settle.h"
#include "worker/runtime/subset.h"

namespace emfold {
namespace {

void Greet(const Command::Greet& greet, Reply& reply) {
  if (greet.instruction_sets() != 0) kernels::UseInstructionSets(greet.instruction_sets());
  reply.add_instruction_sets(kernels::AvailableInstructionSets());
}

void ScoreNextRows(OpenModel& open, const Command::ScoreRows& command, Reply& reply) {
  if (command.has_options())
    open.BeginScoring({command.parameters().begin(), command.parameters().end()},
                      command.options());
  ResultLines results = open.NextResults();
  if (results.positions.empty()) return;
  Reply::Lines& sent = *reply.add_lines();
  sent.mutable_positions()->Add(results.positions.begin(), results.positions.end());
  sent.mutable_starts()->Add(results.lines.starts.begin(), results.lines.starts.end());
  sent.set_text(std::move(results.lines.bytes));
  sent.set_cells_left_missing(results.cells_left_missing);
}

}  // namespace

void Worker::Serve() {
  for (Command command; !command.has_shut_down();) {
    std::string message;
    Broadcast(transport_, message);
    command.ParseFromString(message);
    std::vector<std::string> texts;
    for (const int piece : PiecesFor(command.parse_pieces(), transport_.rank())) {
      if (!command.parse_pieces().pieces(piece).has_file()) texts.push_back(transport_.Receive(0));
    }
    Execute(command, std::move(texts)).Reduce(transport_);
  }
}

Answer Worker::Execute(const Command& command, std::vector<std::string> texts) {
  const Stopwatch stopwatch;
  Answer answer;
  if (command.has_settle() || command.has_subset() || command.has_concatenate()) {
    // The other ranks wait on this one in the exchange, so a failure here has to end the world.
    MakeShard(command, answer.reply());
  } else {
    answer.Note(CatchOutOfMemory([&] { return Dispatch(command, std::move(texts), answer); }));
  }
  if (!answer.is_sum()) CountResident();
  report_.set_seconds(stopwatch.Seconds());
  report_.set_sent_bytes(transport_.bytes_sent());
  *answer.reply().add_ranks() = report_;
  return answer;
}

absl::Status Worker::Dispatch(const Command& command, std::vector<std::string> texts,
                              Answer& answer) {
  switch (command.action_case()) {
    case Command::kGreet:
      Greet(command.greet(), answer.reply());
      answer.reply().add_threads(pool_.threads());
      break;
    case Command::kOpenLoad:
      loads_.try_emplace(command.dataset(), command.open_load(), transport_.rank(), pool_);
      break;
    case Command::kScanPieces:
      ScanPieces(command.scan_pieces(), transport_.rank(), pool_, answer.reply());
      break;
    case Command::kParsePieces:
      report_.set_parsed_bytes(report_.parsed_bytes() + loads_.at(command.dataset())
                                                            .Parse(command.parse_pieces(),
                                                                   std::move(texts),
                                                                   answer.reply()));
      break;
    case Command::kDescribeLoad:
      return loads_.at(command.dataset()).Describe(command.describe_load(), answer.reply());
    case Command::kDropDataset:
      loads_.erase(command.dataset());
      shards_.erase(command.dataset());
      malloc_trim(0);
      break;
    case Command::kOpenModel:
      return Open(command);
    case Command::kCloseModel:
      models_.erase(command.model());
      break;
    case Command::kProfile:
      return Profile(command, answer);
    case Command::kRound:
      return RunRound(command.round(), answer);
    case Command::kScoreRows:
      ScoreNextRows(models_.at(command.model()), command.score_rows(), answer.reply());
      break;
    case Command::kSettle:
    case Command::kSubset:
    case Command::kConcatenate:
    case Command::kShutDown:
    case Command::ACTION_NOT_SET:
      break;
  }
  return absl::OkStatus();
}

absl::Status Worker::RunRound(const Command::Round& round, Answer& answer) {
  for (const Command::Round::Part& part : round.parts()) {
    OpenModel& open = models_.at(part.model());
    EMFOLD_RETURN_IF_ERROR(Run(MakePass(open, part), open.shard(), answer));
  }
  return absl::OkStatus();
}

Shard Worker::Gather(const Command& command) {
  if (command.has_subset())
    return TakeSubset(transport_, *shards_.at(command.subset().source()), command.subset());
  if (command.has_settle()) {
    const Schema draft(command.settle().schema());
    EncodedRows rows = std::move(loads_.extract(command.dataset()).mapped())
                           .Finish(draft, command.settle().pieces());
    return Settle(transport_, draft, std::move(rows), command.settle().pieces());
  }
  const Command::Concatenate& parts = command.concatenate();
  return Concatenate(transport_, *shards_.at(parts.first()), *shards_.at(parts.second()),
                     parts.schema());
}

void Worker::MakeShard(const Command& command, Reply& reply) {
  const int64_t sent_before = transport_.bytes_sent();
  const auto shard = std::make_shared<Shard>(Gather(command));
  shards_[command.dataset()] = shard;
  if (!command.has_subset()) {
    // glibc would keep the load's freed buffers.
    malloc_trim(0);
    report_.set_moved_bytes(report_.moved_bytes() + transport_.bytes_sent() - sent_before);
  }
  v1::ShardSize& size = *reply.add_shards();
  size.set_rank(transport_.rank());
  if (transport_.rank() == 0) *reply.mutable_schema() = shard->schema().info();
  size.set_rows(shard->rows());
  size.set_bytes(shard->Bytes());
}

absl::Status Worker::Open(const Command& command) {
  const std::shared_ptr<Shard>& shard = shards_.at(command.dataset());
  EMFOLD_ASSIGN_OR_RETURN(auto model, Model::Build(command.open_model().spec()));
  auto bound = BoundModel::Bind(
      std::move(model), *shard,
      {.weights = command.open_model().weights(), .labels = command.open_model().labels()});
  EMFOLD_RETURN_IF_ERROR(bound.status());
  models_.try_emplace(command.model(), shard, *std::move(bound), pool_);
  return absl::OkStatus();
}

absl::Status Worker::Profile(const Command& command, Answer& answer) {
  Shard& shard = *shards_.at(command.dataset());
  EMFOLD_ASSIGN_OR_RETURN(RowWeights weights, RowWeights::Bind(shard, command.profile().weights(),
                                                               command.profile().step_column()));
  return Run(std::make_unique<ProfilePass>(shard, std::move(weights), command.profile()), shard,
             answer);
}

absl::Status Worker::Run(std::unique_ptr<Pass> pass, const Shard& shard, Answer& answer) {
  const Pass& running = *pass;
  return RunPass(running, shard, pool_, answer.StartSum(std::move(pass)));
}

void Worker::CountResident() {
  int64_t rows = 0;
  int64_t bytes = 0;
  for (const auto& [id, shard] : shards_) {
    rows += shard->rows();
    bytes += shard->Bytes();
  }
  report_.set_resident_rows(rows);
  report_.set_resident_bytes(bytes);
}

}  // namespace emfold
