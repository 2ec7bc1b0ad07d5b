#include "server/load/load.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/formats.h"
#include "proto/cpp/support/text.h"
#include "worker/input/bytes/limits.h"
#include "worker/input/json/json_frame.h"
#include "worker/input/pieces/splitter.h"
#include "worker/input/table/ordering.h"
#include "worker/input/table/time_spellings.h"

namespace emfold {
namespace {

// A piece that takes many steps counts as about one ordinary piece in each.
LoadMemory::Work WorkOf(const LoadPiece& piece) {
  const Command::PieceAssignments::Piece& place = piece.place;
  const FileLayout& layout = piece.file->layout;
  LoadMemory::Work work = {
      .rank = place.rank(), .text_bytes = std::ssize(piece.text), .is_sent = !place.has_file()};
  if (work.is_sent) return work;
  if (IsColumnar(layout.format())) {
    work.text_bytes = std::min(8 * int64_t{Splitter::kPieceBytes}, place.file().size());
    work.decoder_bytes = BytesToDecode(layout.columns_size(), place.file().size());
  } else {
    work.text_bytes =
        place.is_whole_file() ? int64_t{Splitter::kPieceBytes} : place.end() - place.begin();
  }
  return work;
}

}  // namespace

LoadPiece TextPieces::Next(std::string text, const FileLayout& layout, bool ends_file) {
  if (file_ == nullptr) file_ = LoadFile::Of(file_name_, layout, rules_);
  LoadPiece piece = {.file = file_, .text = std::move(text)};
  piece.place.set_ends_file(ends_file);
  if (!layout.sheet().empty()) piece.note = "the sheet is " + Quoted(layout.sheet()) + " (--sheet)";
  return piece;
}

Load::Load(Cluster& cluster, v1::ReadOptions options, ReadRules rules)
    : cluster_(cluster),
      handle_(cluster.NewHandle()),
      options_(std::move(options)),
      rules_(std::move(rules)),
      slots_of_ranks_(cluster.ranks()),
      tracker_(options_),
      memory_(cluster.memory(), options_.one_sequence()) {
  // Opens one slot on each rank, until the number of columns is known.
  OpenSlots(kMaxColumns);
}

void Load::OpenSlots(int64_t columns) {
  // Takes the ranks in rotation, so that a few pieces do not all go to rank 0.
  const std::vector<int>& threads = cluster_.threads_of_ranks();
  for (bool has_opened = true; std::exchange(has_opened, false);) {
    for (int rank = 0; rank < cluster_.ranks(); ++rank) {
      int& open = slots_of_ranks_[rank];
      if (open >= std::min<int64_t>(threads[rank], memory_.SlotsFor(rank, columns))) continue;
      free_slots_.push_back({.rank = rank, .number = open++});
      has_opened = true;
    }
  }
}

ReadBudget Load::CuttingBudget() {
  const auto claim = [this](int64_t bytes) {
    if (error_.ok() && bytes > ReadBudget::kFreeBytes) error_ = memory_.ClaimToCut(bytes);
    return error_;
  };
  const auto give_way = [this] {
    if (error_.ok() && since_giving_way_.Seconds() > kSliceSeconds) {
      // An empty command is enough to give other work its turn.
      error_ = cluster_.Run(NewCommand()).status();
      since_giving_way_.Lap();
    }
    return error_;
  };
  return {.claim = claim, .give_way = give_way};
}

Load::~Load() {
  if (is_open_ && !finished_) DropDataset(cluster_, handle_);
}

std::vector<Load::ParserSlot> Load::SpareSlots() const {
  if (has_failed_ || waiting_ >= free_slots_.size()) return {};
  return {free_slots_.begin() + static_cast<int64_t>(waiting_), free_slots_.end()};
}

void Load::Add(LoadPiece piece) {
  separators_.insert(static_cast<char>(piece.file->layout.separator()));
  entries_.push_back({.piece = std::move(piece)});
  ++waiting_;
}

absl::Status Load::Open(const FileLayout& first) {
  is_open_ = true;
  options_.set_format(first.format());

  Command command = NewCommand();
  if (!IsJson(first.format())) *command.mutable_open_load()->mutable_columns() = first.columns();
  if (IsColumnar(first.format())) {
    // The cells of all the files decide a column's type.
    for (v1::Column& column : *command.mutable_open_load()->mutable_columns()) column.clear_type();
  }
  *command.mutable_open_load()->mutable_rules() = rules_;
  *command.mutable_open_load()->mutable_options() = options_;
  return cluster_.Run(command).status();
}

void Load::AssignSlots() {
  // After a piece has failed, only the pieces before it still matter.
  for (; waiting_ > 0 && !free_slots_.empty() && !has_failed_; --waiting_) {
    Command::PieceAssignments::Piece& place = entries_[entries_.size() - waiting_].piece.place;
    place.set_rank(free_slots_.front().rank);
    place.set_slot(free_slots_.front().number);
    free_slots_.pop_front();
  }
}

absl::Status Load::Step() {
  if (error_.ok()) error_ = ParsePieces();
  return error_;
}

absl::Status Load::ParsePieces() {
  if (!is_open_) EMFOLD_RETURN_IF_ERROR(Open(entries_.front().piece.file->layout));
  AssignSlots();
  Command command = NewCommand();
  Command::PieceAssignments& assignments = *command.mutable_parse_pieces();
  std::vector<Entry*> assigned;
  std::vector<std::string> texts;
  std::vector<LoadMemory::Work> step;
  for (size_t i = 0; i + waiting_ < entries_.size(); ++i) {
    if (entries_[i].is_done) continue;
    LoadPiece& piece = entries_[i].piece;
    if (assigned.empty() || assigned.back()->piece.file != piece.file)
      *assignments.add_layouts() = piece.file->layout;
    piece.place.set_layout(assignments.layouts_size() - 1);
    *assignments.add_pieces() = piece.place;
    step.push_back(WorkOf(piece));
    if (!piece.place.has_file()) texts.push_back(std::move(piece.text));
    assigned.push_back(&entries_[i]);
  }
  const int64_t columns = entries_.front().piece.file->layout.columns_size();
  EMFOLD_RETURN_IF_ERROR(memory_.ClaimForStep(step));
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, cluster_.Run(command, std::move(texts)));
  for (const Reply::Piece& piece : result.reply.pieces()) {
    assigned[piece.index()]->is_done = true;
    assigned[piece.index()]->result = piece;
    has_failed_ = has_failed_ || piece.has_error();
    fingerprint_ += piece.fingerprint();
  }
  for (const Entry* entry : assigned) {
    if (entry->is_done)
      free_slots_.push_back(
          {.rank = entry->piece.place.rank(), .number = entry->piece.place.slot()});
  }
  EMFOLD_RETURN_IF_ERROR(TrackFinishedPieces());
  EMFOLD_RETURN_IF_ERROR(
      memory_.ClaimParsed(result.reply, tracker_.rows() * tracker_.json_columns()));
  OpenSlots(std::max(columns, tracker_.json_columns()));
  return absl::OkStatus();
}

absl::Status Load::TrackFinishedPieces() {
  for (; has_work() && entries_.front().is_done; entries_.pop_front()) {
    const LoadPiece& piece = entries_.front().piece;
    if (std::exchange(file_in_tracker_, piece.file) != piece.file)
      EMFOLD_RETURN_IF_ERROR(tracker_.BeginFile(*piece.file));
    if (!piece.note.empty()) tracker_.NoteOfFile(piece.note, piece.note);
    EMFOLD_RETURN_IF_ERROR(
        tracker_.Add(piece.place.rank(), piece.place.slot(), entries_.front().result));
  }
  return absl::OkStatus();
}

absl::Status Load::CatchUp() {
  while (has_work()) EMFOLD_RETURN_IF_ERROR(Step());
  return error_;
}

absl::StatusOr<SchemaInfo> Load::Describe() {
  Command command = NewCommand();
  command.set_is_long(memory_.is_large());
  Command::DescribeLoad& describe = *command.mutable_describe_load();
  *describe.mutable_pieces() = tracker_.pieces();
  for (v1::Column& column : tracker_.JsonColumnList()) *describe.add_columns() = std::move(column);
  tracker_.footers().Request(describe);
  EMFOLD_ASSIGN_OR_RETURN(Cluster::Result described, cluster_.Run(command));
  if (described.reply.columns().empty())
    return BadInput("the file's objects have no keys; add at least one");
  SchemaInfo schema;
  schema.set_rows(tracker_.rows());
  schema.mutable_columns()->Swap(described.reply.mutable_columns());
  *schema.mutable_options() = options_;
  *schema.mutable_rules() = rules_;
  EMFOLD_RETURN_IF_ERROR(memory_.ClaimForSchema(schema));

  EMFOLD_ASSIGN_OR_RETURN(const Notation notation, FindRespellings(schema));
  for (const std::string& note : notation.notes) tracker_.Note(note);
  if (!notation.respellings.empty()) {
    describe.clear_columns();
    describe.mutable_respellings()->insert(notation.respellings.begin(),
                                           notation.respellings.end());
    EMFOLD_ASSIGN_OR_RETURN(described, cluster_.Run(command));
    for (const auto& [j, respelling] : notation.respellings)
      AdoptRespelled(described.reply.columns(j), *schema.mutable_columns(j));
  }
  for (ColumnInfo& info : *schema.mutable_columns()) {
    if (tracker_.has_row_names() && info.column().name() == kRowName)
      info.mutable_column()->set_unnamed(true);
  }
  EMFOLD_RETURN_IF_ERROR(tracker_.footers().Run(schema, described.reply));
  return schema;
}

absl::StatusOr<Notation> Load::FindRespellings(SchemaInfo& schema) const {
  Notation notation;
  if (options_.format() == v1::ReadOptions::FORMAT_CSV) {
    EMFOLD_ASSIGN_OR_RETURN(notation, ResolveNotation(separators_, schema));
  }
  if (tracker_.pieces().files_size() > 1 && !rules_.keeps_spellings_of_times())
    UnifyTimeSpellings(schema, notation);
  return notation;
}

absl::StatusOr<Resident> Load::Finish() {
  EMFOLD_RETURN_IF_ERROR(CatchUp());
  EMFOLD_RETURN_IF_ERROR(tracker_.Close());
  memory_.EndReading();
  Command command = NewCommand();
  Command::Repartition& repartition = *command.mutable_repartition();
  *repartition.mutable_pieces() = tracker_.pieces();
  EMFOLD_ASSIGN_OR_RETURN(*repartition.mutable_schema(), Describe());
  EMFOLD_ASSIGN_OR_RETURN(const std::string note, ResolveOrdering(*repartition.mutable_schema()));
  tracker_.Note(note);
  absl::StatusOr<Resident> resident =
      MakeResident(cluster_, std::move(command), std::move(memory_).Release());
  finished_ = resident.ok();
  return resident;
}

Command Load::NewCommand() const {
  Command command;
  command.set_dataset(handle_);
  return command;
}

}  // namespace emfold
