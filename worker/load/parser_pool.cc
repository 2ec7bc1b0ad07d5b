#include "worker/load/parser_pool.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "worker/base/out_of_memory.h"
#include "worker/base/pausable_task.h"
#include "worker/base/pause.h"
#include "worker/base/scratch_space.h"
#include "worker/base/time_slice.h"
#include "worker/input/csv/record_scanner.h"
#include "worker/input/csv/summary_rows.h"
#include "worker/kernels/tile.h"
#include "worker/load/column_claim.h"
#include "worker/load/fraction_count.h"
#include "worker/load/grouping.h"
#include "worker/load/piece_places.h"
#include "worker/load/shuffle_plan.h"

namespace emfold {
namespace {

// Reads a little at a time, so that each part stays in the cache for its four scans.
absl::Status ScanRange(const Command::PieceAssignments::Piece& range, const FileLayout& layout,
                       Reply::Piece& result) {
  constexpr int64_t kPartBytes = int64_t{128} << 10U;
  EMFOLD_ASSIGN_OR_RETURN(const auto reader, SharedFileReader::Open(range.file()));
  for (int state = 0; state < kScanStates; ++state) {
    result.add_record_ends(0);
    result.add_end_states(state);
  }
  std::string text;
  for (int64_t begin = range.begin(); begin < range.end(); begin += kPartBytes) {
    EMFOLD_RETURN_IF_ERROR(reader->Read(begin, std::min(begin + kPartBytes, range.end()), text));
    // Scans from different states soon reach the same state, and then share their work.
    std::array<std::optional<Scan>, kScanStates> scan_from;
    for (int start = 0; start < kScanStates; ++start) {
      const int state = result.end_states(start);
      std::optional<Scan>& scan = scan_from[state];
      if (!scan) scan = ScanRecords(text, layout, static_cast<ScanState>(state));
      if (scan->record_end > 0)
        result.set_record_ends(start, begin + static_cast<int64_t>(scan->record_end));
      result.set_end_states(start, static_cast<int>(scan->state));
    }
  }
  return absl::OkStatus();
}

// Consecutive cells in one slot.
struct Run {
  int slot;
  Range cells;
};

EncodedColumn JoinColumn(const ColumnInfo& info, const std::vector<EncodedColumn>& parts,
                         const std::vector<Run>& runs) {
  int64_t count = kRowGroup;
  for (const Run& run : runs) count += run.cells.size();
  EncodedColumn joined;
  if (EncodedColumn::HasNumbers(info)) Reserve(joined.numbers, count);
  if (EncodedColumn::HasCodes(info)) Reserve(joined.codes, count);
  for (const auto& [slot, cells] : runs) {
    PausableTask::PausePoint();
    joined.Append(info, parts[slot], cells);
  }
  return joined;
}

EncodedRows Join(const Schema& schema, std::vector<EncodedRows> slots,
                 const std::vector<Run>& of_rows, ThreadPool& pool) {
  EncodedRows joined = {.columns = std::vector<EncodedColumn>(schema.size())};
  std::vector<std::vector<Run>> of_list(schema.lists().size());
  for (size_t list = 0; list < of_list.size(); ++list) {
    Nesting& nesting = joined.lists.emplace_back();
    for (const auto& [slot, rows] : of_rows) {
      MayPause();
      const Nesting& part = slots[slot].lists[list];
      for (int64_t row = rows.begin; row < rows.end; ++row) nesting.Add(part.lengths.numbers[row]);
      of_list[list].push_back(
          {.slot = slot,
           .cells = {.begin = part.starts[rows.begin], .end = part.starts[rows.end]}});
    }
  }
  ParallelForInSlices(pool, schema.size(), [&](int j, int /*thread*/) {
    std::vector<EncodedColumn> parts;
    parts.reserve(slots.size());
    for (EncodedRows& slot : slots) parts.push_back(std::move(slot.columns[j]));
    joined.columns[j] =
        JoinColumn(schema[j], parts, schema.ListOf(j) < 0 ? of_rows : of_list[schema.ListOf(j)]);
  });
  return joined;
}

}  // namespace

ParserPool::ParserPool(Command::OpenLoad command, int rank, ThreadPool& pool)
    : command_(std::move(command)), rank_(rank), pool_(pool) {
  slots_.emplace_back(command_);
}

int64_t ParserPool::Parse(const Command::PieceAssignments& assignments,
                          std::vector<std::string> texts, Reply& reply) {
  const std::vector<int> own = PiecesFor(assignments, rank_);
  for (const int index : own) {
    while (size() <= assignments.pieces(index).slot()) slots_.emplace_back(command_);
  }
  // Pieces either all name files, or all have texts.
  texts.resize(own.size());
  int64_t bytes = 0;
  for (const std::string& text : texts) bytes += std::ssize(text);
  std::vector<absl::StatusOr<bool>> finished(own.size());
  pool_.ParallelFor(static_cast<int>(own.size()), [&](int i, int /*thread*/) {
    const Command::PieceAssignments::Piece& piece = assignments.pieces(own[i]);
    ParserSlot& slot = slots_[piece.slot()];
    finished[i] = slot.Parse(piece, assignments.layouts(piece.layout()), std::move(texts[i]));
    slot.parser.table().ReviewLabels();
  });
  for (size_t i = 0; i < own.size(); ++i) {
    ParserSlot& slot = slots_[assignments.pieces(own[i]).slot()];
    if (slot.reader != nullptr) bytes += slot.reader->TakeBytesRead();
    if (!finished[i].value_or(true)) continue;
    Reply::Piece& result = *reply.add_pieces();
    result.set_index(own[i]);
    *result.mutable_report() = slot.parser.EndPiece();
    if (const auto reader = std::move(slot.reader)) result.set_fingerprint(reader->fingerprint());
    if (!finished[i].ok()) *result.mutable_error() = ToError(finished[i].status());
  }
  return bytes;
}

// Joining the slots copies one column on each thread. Growing, respelling or moving a column holds
// it twice.
int64_t ParserPool::PeakBytes(int ranks) {
  int64_t of_cells = 0;
  int64_t columns = 0;
  int64_t of_labels = 0;
  int64_t of_rest = 0;
  int64_t widest = 0;
  int64_t rows = 0;
  bool has_lists = false;
  absl::flat_hash_set<uint64_t> ids;
  for (ParserSlot& slot : slots_) {
    TableBuilder& table = slot.parser.table();
    int64_t own_widest = 0;
    for (const ColumnBuilder& column : table.columns()) {
      of_cells += column.Bytes();
      of_labels += column.BytesOfLabels();
      of_rest += kBytesForColumn;
      ++columns;
      own_widest = std::max(own_widest, column.Bytes());
      ids.insert(column.sampled_ids().begin(), column.sampled_ids().end());
    }
    of_rest += BytesToClaimForRows(table.BytesOfRows()) +
               (slot.reader != nullptr ? slot.reader->bytes_held() : 0);
    widest += own_widest;
    rows += table.rows();
    has_lists = has_lists || table.has_lists();
  }
  const int64_t to_join = size() > 1 ? std::min(of_cells, pool_.threads() * widest) : 0;
  const int64_t groups = std::min(rows, ColumnBuilder::kIdsForSample * std::ssize(ids));
  const int64_t to_arrange = BytesToArrange(command_.options(), has_lists, rows, groups, ranks);
  // These do not overlap: the dictionaries are freed before the join, which ends before the move.
  return BytesToClaimForColumns(of_cells, columns) + of_rest +
         std::max(
             {of_labels, BytesToClaimForRows(to_join), BytesToClaimForRows(widest) + to_arrange});
}

int64_t ParserPool::BytesToMove() {
  int64_t widest = 0;
  int64_t rows = 0;
  bool has_lists = false;
  for (ParserSlot& slot : slots_) {
    TableBuilder& table = slot.parser.table();
    int64_t own_widest = 0;
    for (const ColumnBuilder& column : table.columns())
      own_widest = std::max(own_widest, column.Bytes());
    widest += own_widest;
    rows += table.rows();
    has_lists = has_lists || table.has_lists();
  }
  return ((1 + pool_.threads()) * widest) +
         (has_lists || IsGrouped(command_.options()) ? rows * kMaxBytesToArrangeRow : 0);
}

absl::StatusOr<bool> ParserPool::ParserSlot::Parse(const Command::PieceAssignments::Piece& piece,
                                                   const FileLayout& layout, std::string text) {
  if (!piece.has_file()) {
    EMFOLD_RETURN_IF_ERROR(parser.Add(std::move(text), layout, piece.ends_file()));
    return true;
  }
  if (reader == nullptr) {
    EMFOLD_ASSIGN_OR_RETURN(reader, PieceReader::Open(piece, layout, parser));
  }
  return reader->Step();
}

absl::Status ParserPool::ParserSlot::AdoptColumns(const Command::DescribeLoad& command) {
  if (!command.columns().empty()) parser.AdoptJsonColumns(command.columns());
  for (const auto& [index, respelling] : command.respellings()) {
    ColumnBuilder& column = parser.table().columns()[index];
    EMFOLD_ASSIGN_OR_RETURN(column, column.Respelled(respelling));
  }
  return absl::OkStatus();
}

std::vector<ColumnInfo> ParserPool::ParserSlot::Describe(const std::vector<bool>& want_labels) {
  std::vector<ColumnInfo> infos;
  infos.reserve(want_labels.size());
  for (int j = 0; j < std::ssize(want_labels); ++j) {
    PausableTask::PausePoint();
    parser.table().columns()[j].ResolveLabels(want_labels[j]);
    infos.push_back(parser.table().Describe(j));
  }
  return infos;
}

void ParserPool::ParserSlot::AddTotals(Range rows, Reply::FileTotals& totals) {
  for (int j = 0; const ColumnBuilder& column : parser.table().columns()) {
    if (j == totals.columns_size()) totals.add_columns();
    ColumnTotals& own = *totals.mutable_columns(j++);
    for (const double number : column.numbers().subspan(rows.begin, rows.size()))
      AddToTotals(number, own);
  }
}

absl::Status ParserPool::AdoptColumns(const Command::DescribeLoad& command) {
  std::vector<absl::Status> outcomes(size());
  ParallelForInSlices(pool_, size(), [&](int slot, int /*thread*/) {
    outcomes[slot] = slots_[slot].AdoptColumns(command);
  });
  for (const absl::Status& status : outcomes) EMFOLD_RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

absl::Status ParserPool::Describe(const Command::DescribeLoad& command, Transport& transport,
                                  Reply& reply) {
  absl::Status status = CatchOutOfMemory([&] { return AdoptColumns(command); });
  // If one rank has failed, all must return, or the others would wait for it in the next exchange.
  if (SumOverRanks(transport, status.ok() ? 0 : 1).total > 0) return status;

  std::vector<TableBuilder*> tables;
  tables.reserve(slots_.size());
  for (ParserSlot& slot : slots_) tables.push_back(&slot.parser.table());
  int64_t rows = 0;
  for (const Command::Pieces::Piece& piece : command.pieces().pieces()) rows += piece.rows();
  // A command with respellings is the second one, and the first has decided which columns get
  // labels.
  const std::vector<bool> want_labels =
      command.respellings().empty() ? FindColumnsWithFewFractions(transport, pool_, tables, rows)
                                    : std::vector<bool>(tables[0]->columns().size(), true);
  return CatchOutOfMemory([&] {
    Describe(command, want_labels, reply);
    return absl::OkStatus();
  });
}

void ParserPool::Describe(const Command::DescribeLoad& command,
                          const std::vector<bool>& want_labels, Reply& reply) {
  const std::vector<PlacedPiece> own = PlacePieces(command.pieces(), rank_ + 1)[rank_];
  std::vector<std::vector<ColumnInfo>> described(size());
  ParallelForInSlices(pool_, size(), [&](int slot, int /*thread*/) {
    described[slot] = slots_[slot].Describe(want_labels);
  });
  for (int slot = 0; slot < size(); ++slot) {
    std::vector<ColumnInfo> columns = std::move(described[slot]);
    PlaceCells(command.pieces(), own, slot, columns);
    for (int j = 0; j < std::ssize(columns); ++j) {
      MayPause();
      if (slot == 0) {
        *reply.add_columns() = std::move(columns[j]);
      } else {
        MergeColumnInfo(columns[j], *reply.mutable_columns(j));
      }
    }
  }
  for (const PlacedPiece& piece : own) {
    const int file = piece.source->file();
    if (!std::ranges::binary_search(command.summed_files(), file)) continue;
    if (reply.file_totals().empty() || reply.file_totals().rbegin()->file() != file)
      reply.add_file_totals()->set_file(file);
    slots_[piece.source->slot()].AddTotals(
        {.begin = piece.in_slot, .end = piece.in_slot + piece.rows.size()},
        *reply.mutable_file_totals()->rbegin());
    MayPause();
  }
}

EncodedRows ParserPool::Finish(const Schema& schema, const Command::Pieces& pieces) && {
  std::vector<EncodedRows> parts(slots_.size());
  ParallelForInSlices(pool_, size(), [&](int slot, int /*thread*/) {
    parts[slot] = std::move(slots_[slot].parser.table()).Finish(schema);
  });
  if (parts.size() == 1) return std::move(parts[0]);
  const std::vector<PlacedPiece> own = PlacePieces(pieces, rank_ + 1)[rank_];
  std::vector<Run> runs;
  runs.reserve(own.size());
  for (const PlacedPiece& piece : own)
    runs.push_back({.slot = piece.source->slot(),
                    .cells = {.begin = piece.in_slot, .end = piece.in_slot + piece.rows.size()}});
  return Join(schema, std::move(parts), runs, pool_);
}

std::vector<int> PiecesFor(const Command::PieceAssignments& assignments, int rank) {
  std::vector<int> positions;
  for (int i = 0; i < assignments.pieces_size(); ++i) {
    if (assignments.pieces(i).rank() == rank) positions.push_back(i);
  }
  return positions;
}

void ScanPieces(const Command::PieceAssignments& assignments, int rank, ThreadPool& pool,
                Reply& reply) {
  for (const int index : PiecesFor(assignments, rank)) reply.add_pieces()->set_index(index);
  pool.ParallelFor(reply.pieces_size(), [&](int i, int /*thread*/) {
    Reply::Piece& result = *reply.mutable_pieces(i);
    const Command::PieceAssignments::Piece& piece = assignments.pieces(result.index());
    const absl::Status status = ScanRange(piece, assignments.layouts(piece.layout()), result);
    if (!status.ok()) *result.mutable_error() = ToError(status);
  });
}

}  // namespace emfold
