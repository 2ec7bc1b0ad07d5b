#include "worker/runtime/worker.h"

#include <utility>

#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "worker/base/fatal_error.h"
#include "worker/base/memory.h"
#include "worker/base/out_of_memory.h"
#include "worker/base/scratch_space.h"
#include "worker/comm/collectives.h"
#include "worker/kernels/instruction_set.h"
#include "worker/load/concatenate.h"
#include "worker/load/repartition.h"
#include "worker/load/scratch_check.h"
#include "worker/load/subset.h"
#include "worker/load/subtotal_check.h"
#include "worker/passes/long_sequences.h"
#include "worker/passes/model_passes.h"
#include "worker/passes/profile_pass.h"
#include "worker/passes/rows_as_csv.h"
#include "worker/passes/sent_lines.h"
#include "worker/protocol/model_outline.h"
#include "worker/runtime/for_strata.h"

namespace emfold {
namespace {

constexpr double kSecondsBetweenCounts = 0.5;

// The ranks wait for each other in these commands' exchanges, so a failure on one has to end them
// all.
bool MakesShard(const Command& command) {
  return command.has_repartition() || command.has_subset() || command.has_concatenate() ||
         command.has_end_restoring();
}

// Whether all the ranks must pause at once. A model's derived columns are shared with other jobs.
bool RunsTogether(const Command& command) {
  return MakesShard(command) || command.has_describe_load() || command.has_open_model();
}

// The shard is made even after an error, to keep the ranks in step. Rank 0 then drops it.
Shard RepartitionLoad(Transport& transport, ParserPool&& slots, const Command::Repartition& command,
                      Reply& reply) {
  const Schema draft(command.schema());
  EncodedRows rows = std::move(slots).Finish(draft, command.pieces());
  if (const absl::Status status = CheckNoSubtotals(transport, draft, rows, command.pieces());
      !status.ok())
    *reply.mutable_error() = ToError(status);
  return Repartition(transport, draft, std::move(rows), command.pieces());
}

std::shared_ptr<const Command> ReceiveCommand(Transport& transport) {
  std::string message;
  Broadcast(transport, message);
  auto command = std::make_shared<Command>();
  if (!command->ParseFromString(message)) {
    // Without knowing the command, this rank cannot keep in step with the others.
    ReportFatalError("a command is unreadable; run one version on every host");
  }
  return command;
}

// Returning memory takes longer than fitting a small model, and the next model will reuse it. The
// working memory for sequences grows with their length.
bool IsLarge(const Model* model) {
  constexpr int64_t kLargeValues = 100'000;
  if (model == nullptr || !model->step_column().empty()) return true;
  const Model::Sizes& sizes = model->sizes();
  return sizes.parameters + sizes.statistics + sizes.scratch > kLargeValues;
}

int EvaluationsOf(const Command::Round::Part& part) {
  return part.assign().starts_size() + part.assign_by_neighbour().starts_size() +
         part.expect().evaluations_size() + part.score().evaluations_size();
}

}  // namespace

void Worker::Serve() {
  for (bool is_serving = true; is_serving;) {
    std::shared_ptr<const Command> command = ReceiveCommand(transport_);
    if (command->stage().step() == Command::Stage::STEP_RUN)
      command = staging_.Take(command->stage().handle());
    std::vector<std::string> texts;
    const Command::PieceAssignments& assignments = command->parse_pieces();
    for (const int piece : PiecesFor(assignments, transport_.rank())) {
      if (!assignments.pieces(piece).has_file()) texts.push_back(transport_.Receive(0));
    }
    Execute(command, std::move(texts)).Reduce(transport_);
    EndCommand();
    is_serving = !command->has_shut_down();
  }
}

Answer Worker::Execute(const std::shared_ptr<const Command>& shared,
                       std::vector<std::string> texts) {
  const Command& command = *shared;
  const Stopwatch stopwatch;
  // A long command's sums are in an answer of its own, until that is collected.
  Answer answer(command.has_long_sums() && !command.is_long());
  collected_.reset();
  if (ScratchSpace* const scratch = ScratchSpace::Current()) scratch->Watch();
  if (command.is_long()) {
    BeginLong(shared, answer.reply());
  } else if (command.has_add_up()) {
    Answer& own = long_commands_.at(command.ticket())->answer();
    answer.reply().set_is_unfinished(!own.AddUpSlice(transport_));
    answer.Note(own.status());
  } else if (command.has_collect()) {
    collected_ = std::move(long_commands_.extract(command.ticket()).mapped());
    answer = std::move(collected_->answer());
  } else if (RunsTogether(command)) {
    RunTogether(command, transport_, answer);
  } else {
    answer.Note(CatchOutOfMemory([&] { return Dispatch(command, std::move(texts), answer); }));
  }
  if (!is_nested_ && (!answer.is_sum() || since_counted_.Seconds() > kSecondsBetweenCounts))
    CountMemory();
  report_.set_seconds(collected_ != nullptr ? collected_->seconds() : stopwatch.Seconds());
  report_.set_sent_bytes(transport_.bytes_sent());
  *answer.reply().add_ranks() = report_;
  return answer;
}

void Worker::BeginLong(const std::shared_ptr<const Command>& shared, Reply& reply) {
  const Command& command = *shared;
  LongCommand& own = *(long_commands_[++last_ticket_] = std::make_unique<LongCommand>(shared));
  if (RunsTogether(command)) {
    own.StartTogether(transport_, [this, &own](Transport& transport) {
      RunTogether(own.command(), transport, own.answer());
    });
  } else if (auto work = CatchOutOfMemory([&] { return Prepare(own.command(), own.answer()); });
             work.ok()) {
    own.StartAlone([&own, threads = pool_.threads(), work = *std::move(work)] {
      // The threads may pause in the middle of their tasks, so they cannot be the shared pool's.
      ThreadPool pool(threads);
      own.answer().Note(CatchOutOfMemory([&] { return work(pool); }));
    });
  } else {
    own.answer().Note(work.status());
  }
  Proceed(last_ticket_, reply);
}

void Worker::RunTogether(const Command& command, Transport& transport, Answer& answer) {
  if (command.has_open_model()) {
    answer.Note(CatchOutOfMemory([&] { return Open(command); }));
  } else if (command.has_describe_load()) {
    answer.Note(
        loads_.at(command.dataset()).Describe(command.describe_load(), transport, answer.reply()));
  } else {
    MakeShard(command, transport, answer.reply());
  }
}

void Worker::Proceed(uint64_t ticket, Reply& reply) {
  reply.set_ticket(ticket);
  reply.set_is_unfinished(!long_commands_.at(ticket)->RunSlice());
}

absl::Status Worker::Dispatch(const Command& command, std::vector<std::string> texts,
                              Answer& answer) {
  switch (command.action_case()) {
    case Command::kHandshake:
      if (const int64_t sets = command.handshake().instruction_sets(); sets != 0)
        kernels::UseInstructionSets(sets);
      answer.reply().add_instruction_sets(kernels::AvailableInstructionSets());
      answer.reply().add_threads(pool_.threads());
      answer.reply().add_memory_limits(memory_limit_);
      break;
    case Command::kOpenLoad:
      loads_.try_emplace(command.dataset(), command.open_load(), transport_.rank(), pool_);
      break;
    case Command::kScanPieces:
      ScanPieces(command.scan_pieces(), transport_.rank(), pool_, answer.reply());
      break;
    case Command::kParsePieces:
      return Parse(command, std::move(texts), answer.reply());
    case Command::kFetchBlock:
      if (command.fetch_block().rank() == transport_.rank())
        answer.reply().set_block(
            WriteBlock(*shards_.at(command.dataset()), command.fetch_block().first_row()));
      break;
    case Command::kOpenRestoring:
      restorings_.try_emplace(command.dataset(), command.open_restoring(),
                              command.open_restoring().rows() / transport_.ranks());
      break;
    case Command::kDropDataset:
      loads_.erase(command.dataset());
      restorings_.erase(command.dataset());
      shards_.erase(command.dataset());
      if (!is_nested_) ReturnFreedMemory();
      break;
    case Command::kCloseModel: {
      models_.erase(command.model());
      const bool was_large = IsLarge(structures_[command.model()].get());
      structures_.erase(command.model());
      if (was_large && !is_nested_) ReturnFreedMemory();
      break;
    }
    case Command::kStage:
    case Command::kBuildModel:
    case Command::kMeasure:
    case Command::kProfile:
    case Command::kRound:
    case Command::kGatherColumns:
    case Command::kSimulate:
    case Command::kCross:
    case Command::kForStrata:
    case Command::kScoreRows: {
      EMFOLD_ASSIGN_OR_RETURN(const Work work, Prepare(command, answer));
      return work(pool_);
    }
    case Command::kProceed:
      Proceed(command.ticket(), answer.reply());
      break;
    case Command::kAbandon:
      long_commands_.erase(command.ticket());
      break;
    case Command::kAddUp:
    case Command::kCollect:
    case Command::kDescribeLoad:
    case Command::kOpenModel:
    case Command::kRepartition:
    case Command::kSubset:
    case Command::kConcatenate:
    case Command::kEndRestoring:
    case Command::kShutDown:
    case Command::ACTION_NOT_SET:
      break;
  }
  return absl::OkStatus();
}

// The returned work runs beside other commands, so everything that it needs from the maps is looked
// up here.
absl::StatusOr<Worker::Work> Worker::Prepare(const Command& command, Answer& answer) {
  if (command.has_stage()) return PrepareStaging(command.stage());
  if (command.has_build_model()) return PrepareBuilding(command);
  if (command.has_round()) return PrepareRound(command, answer);
  if (command.has_profile()) {
    EMFOLD_RETURN_IF_ERROR(PrepareProfile(command, answer));
    return [this, &answer](ThreadPool& pool) { return answer.RunPasses(pool, memory_limit_); };
  }
  if (command.has_gather_columns()) {
    return [shard = shards_.at(command.dataset()), &command, &answer](ThreadPool& /*pool*/) {
      AddLines(RowsAsCsv(*shard, command.gather_columns().columns()),
               *answer.reply().mutable_lines());
      return absl::OkStatus();
    };
  }
  if (command.has_for_strata()) {
    return [this, strata = shards_.at(command.dataset()), &command, &answer](ThreadPool& pool) {
      WorkOnStrata(command.for_strata(), transport_.rank(), *strata, work_on_stratum_, pool,
                   answer.reply());
      return absl::OkStatus();
    };
  }
  if (command.has_simulate()) {
    return
        [&open = models_.at(command.model()),
         &generator = models_.at(command.simulate().generator()), &command](ThreadPool& /*pool*/) {
          open.Simulate(generator, command.simulate());
          return absl::OkStatus();
        };
  }
  return [&open = models_.at(command.model()), &command, &answer](ThreadPool& pool) {
    if (command.has_measure()) {
      *answer.reply().add_workloads() = open.Measure(command.measure());
    } else if (command.has_cross()) {
      CrossSegments(open, command.cross(), pool, answer.reply());
    } else {
      if (command.score_rows().has_options()) open.BeginScoring(command.score_rows());
      for (ResultLines& results : open.NextResults(pool)) {
        EMFOLD_RETURN_IF_ERROR(results.status);
        AddLines(std::move(results), *answer.reply().mutable_lines());
      }
    }
    return absl::OkStatus();
  };
}

Worker::Work Worker::PrepareStaging(const Command::Stage& stage) {
  std::function<absl::Status()> work = absl::OkStatus;
  // Rank 0 already has the command.
  if (transport_.rank() > 0) {
    if (stage.step() == Command::Stage::STEP_APPEND) staging_.Append(stage);
    if (stage.step() == Command::Stage::STEP_PARSE) work = staging_.PrepareParsing(stage.handle());
    if (stage.step() == Command::Stage::STEP_DROP) staging_.Drop(stage.handle());
  }
  return [work = std::move(work)](ThreadPool& /*pool*/) { return work(); };
}

Worker::Work Worker::PrepareBuilding(const Command& command) {
  return [&model = structures_[command.model()], &command](ThreadPool& /*pool*/) -> absl::Status {
    if (model == nullptr) {
      EMFOLD_ASSIGN_OR_RETURN(model, Model::Build(SpecOf(command.build_model())));
    }
    return absl::OkStatus();
  };
}

Worker::Work Worker::PrepareRound(const Command& command, Answer& answer) {
  // Each part's model, and its neighbour or null.
  std::vector<std::pair<OpenModel*, OpenModel*>> models;
  for (const Command::Round::Part& part : command.round().parts()) {
    OpenModel& open = models_.at(part.model());
    models.emplace_back(&open, part.has_assign_by_neighbour()
                                   ? &models_.at(part.assign_by_neighbour().neighbour())
                                   : nullptr);
    report_.set_visited_rows(report_.visited_rows() + (EvaluationsOf(part) * open.shard().rows()));
  }
  return [this, models = std::move(models), &command, &answer](ThreadPool& pool) {
    for (int i = 0; const auto& [open, neighbour] : models)
      answer.AddPass(MakePass(*open, command.round().parts(i++), neighbour), open->shard());
    return answer.RunPasses(pool, memory_limit_);
  };
}

absl::Status Worker::PrepareProfile(const Command& command, Answer& answer) {
  Shard& shard = *shards_.at(command.dataset());
  EMFOLD_ASSIGN_OR_RETURN(RowWeights weights, RowWeights::Bind(shard, command.profile().weights(),
                                                               command.profile().step_column(),
                                                               command.profile().describes_gaps()));
  const auto& required = command.profile().required();
  weights.Exclude(shard, {.required = std::vector(required.begin(), required.end()),
                          .lags = command.profile().lags()});
  answer.AddPass(std::make_unique<ProfilePass>(shard, std::move(weights), command.profile()),
                 shard);
  return absl::OkStatus();
}

absl::Status Worker::Parse(const Command& command, std::vector<std::string> texts, Reply& reply) {
  if (const auto stored = restorings_.find(command.dataset()); stored != restorings_.end()) {
    for (const std::string& block : texts) EMFOLD_RETURN_IF_ERROR(stored->second.Add(block));
    return absl::OkStatus();
  }
  ParserPool& slots = loads_.at(command.dataset());
  report_.set_parsed_bytes(report_.parsed_bytes() +
                           slots.Parse(command.parse_pieces(), std::move(texts), reply));
  reply.add_load_bytes(slots.PeakBytes(transport_.ranks()));
  return absl::OkStatus();
}

int64_t Worker::BytesToMakeShard(const Command& command) {
  if (command.has_repartition()) return loads_.at(command.dataset()).BytesToMove();
  if (command.has_end_restoring()) return restorings_.at(command.dataset()).BytesToMove();
  if (command.has_subset())
    return BytesOfSubset(*shards_.at(command.subset().source()), command.subset());
  int64_t bytes = 0;
  for (const uint64_t part : command.concatenate().parts())
    bytes += BytesOfSubset(*shards_.at(part), Command::Subset());
  return bytes;
}

Shard Worker::BuildShard(const Command& command, Transport& transport, Reply& reply) {
  if (command.has_repartition()) {
    return RepartitionLoad(transport, std::move(loads_.extract(command.dataset()).mapped()),
                           command.repartition(), reply);
  }
  if (command.has_end_restoring())
    return std::move(restorings_.extract(command.dataset()).mapped()).Finish(transport);
  if (command.has_subset())
    return TakeSubset(transport, *shards_.at(command.subset().source()), command.subset());
  std::vector<const Shard*> parts;
  for (const uint64_t part : command.concatenate().parts()) parts.push_back(shards_.at(part).get());
  return Concatenate(transport, parts, command.concatenate().schema());
}

void Worker::MakeShard(const Command& command, Transport& transport, Reply& reply) {
  // A disk that filled up in the middle would end all the ranks.
  if (ScratchSpace::Current() != nullptr &&
      !AllHaveScratchFor(transport, BytesToMakeShard(command))) {
    *reply.mutable_error() = ToError(ScratchFullError());
    return;
  }
  const int64_t sent_before = transport.bytes_sent();
  Adopt(command.dataset(), std::make_shared<Shard>(BuildShard(command, transport, reply)), reply);
  if (!command.has_subset()) {
    // glibc would keep the load's freed buffers.
    ReturnFreedMemory();
    report_.set_moved_bytes(report_.moved_bytes() + transport.bytes_sent() - sent_before);
  }
}

void Worker::Adopt(uint64_t handle, std::shared_ptr<Shard> shard, Reply& reply) {
  v1::ShardSize& size = *reply.add_shards();
  size.set_rank(transport_.rank());
  if (transport_.rank() == 0) *reply.mutable_schema() = shard->schema().info();
  size.set_rows(shard->rows());
  size.set_bytes(shard->Bytes());
  shards_[handle] = std::move(shard);
}

absl::Status Worker::Open(const Command& command) {
  const std::shared_ptr<Shard>& shard = shards_.at(command.dataset());
  std::shared_ptr<const Model>& model = structures_[command.model()];
  if (model == nullptr) model = structures_.at(command.open_model().same_as());
  auto bound = BoundModel::Bind(
      model, *shard,
      {.weights = command.open_model().weights(), .labels = command.open_model().labels()});
  EMFOLD_RETURN_IF_ERROR(bound.status());
  models_.try_emplace(command.model(), shard, *std::move(bound), pool_, memory_limit_,
                      transport_.ranks());
  return absl::OkStatus();
}

void Worker::CountMemory() {
  int64_t rows = 0;
  int64_t bytes = 0;
  for (const auto& [id, shard] : shards_) {
    rows += shard->rows();
    bytes += shard->Bytes();
  }
  report_.set_resident_rows(rows);
  report_.set_resident_bytes(bytes);
  report_.set_process_bytes(ProcessMemory());
  since_counted_.Lap();
}

}  // namespace emfold
