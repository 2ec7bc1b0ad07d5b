#include "worker/load/repartition.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "worker/base/pause.h"
#include "worker/kernels/tile.h"
#include "worker/load/grouping.h"
#include "worker/load/piece_places.h"
#include "worker/load/row_copies.h"
#include "worker/load/shuffle_plan.h"
#include "worker/load/time_sort.h"

namespace emfold {
namespace {

// When every row is one step, each rank can work out the whole move by itself. `places` has, for
// each rank, the positions in the dataset of its rows, in the order in which it holds them.
Arrangement ArrangeRows(Transport& transport, const ShufflePlan::Runs& places, int64_t rows) {
  const Chunking chunking(rows);
  const auto owned_by = [&](int rank) {
    const Range chunks = chunking.ChunksOf(rank, transport.ranks());
    return Range{.begin = chunking.FirstStepOf(chunks.begin),
                 .end = chunking.FirstStepOf(chunks.end)};
  };
  const Range own = owned_by(transport.rank());
  ShufflePlan::Runs sent(transport.ranks());
  ShufflePlan::Runs received(transport.ranks());
  for (int rank = 0; rank < transport.ranks(); ++rank) {
    for (int64_t held_at = 0; const Range run : places[transport.rank()]) {
      AddRun(run.Intersect(owned_by(rank)).Shifted(held_at - run.begin), sent[rank]);
      held_at += run.size();
    }
    for (const Range run : places[rank])
      AddRun(run.Intersect(own).Shifted(-own.begin), received[rank]);
  }
  return {.shuffle = {transport, std::move(sent), std::move(received)},
          .chunks = ChunksOfFlatRows(rows, transport.rank(), transport.ranks()),
          .observations = rows};
}

Arrangement Arrange(Transport& transport, const Schema& schema, const EncodedRows& parsed,
                    const PiecesByRank& pieces) {
  if (IsFlat(schema)) {
    ShufflePlan::Runs places(pieces.size());
    for (size_t rank = 0; rank < pieces.size(); ++rank) {
      for (const PlacedPiece& piece : pieces[rank]) AddRun(piece.rows, places[rank]);
    }
    return ArrangeRows(transport, places, schema.rows());
  }
  RowOrigins origins = {.file_size = schema.rows()};
  int64_t own_rows = 0;
  for (const PlacedPiece& piece : pieces[transport.rank()]) own_rows += piece.rows.size();
  origins.file_rows.reserve(own_rows);
  for (const PlacedPiece& piece : pieces[transport.rank()]) {
    MayPause();
    for (int64_t row = piece.rows.begin; row < piece.rows.end; ++row)
      origins.file_rows.push_back(row);
  }
  return ArrangeObservations(transport, schema, parsed, std::move(origins));
}

// Frees a small array's spare capacity, which unlike a large one's may be in resident pages.
template <typename T>
CellVector<T> Trimmed(CellVector<T> cells) {
  constexpr size_t kLargeBytes = size_t{2} << 20U;
  const size_t needed = cells.size() + kRowGroup;
  if (cells.capacity() <= needed + (needed / 16) || cells.capacity() * sizeof(T) >= kLargeBytes)
    return cells;
  CellVector<T> trimmed;
  trimmed.reserve(needed);
  Extend<T>(trimmed, cells);
  return trimmed;
}

// Reuses the previous column's array, `spare`, since faulting in new pages costs more than the
// copy.
template <typename T>
CellVector<T> MoveCells(const ShufflePlan& shuffle, CellVector<T> cells, CellVector<T>& spare) {
  if (shuffle.is_idle()) return Trimmed(std::move(cells));
  CellVector<T> room;
  // A much larger array is not reused, because its pages past the new end would stay resident.
  if (std::ssize(spare) <= shuffle.size() + (shuffle.size() / 32)) room.swap(spare);
  spare = std::move(cells);
  room.clear();
  // A shard pads its columns, which should not have to copy them.
  Reserve(room, shuffle.size() + kRowGroup);
  return shuffle.Move(spare, std::move(room));
}

EncodedRows MoveRows(Transport& transport, const Schema& schema, const ShufflePlan& of_rows,
                     EncodedRows parsed) {
  EncodedRows moved;
  std::vector<ShufflePlan> of_cells;
  of_cells.reserve(parsed.lists.size());
  for (const Nesting& before : parsed.lists)
    of_cells.push_back(MoveList(transport, of_rows, before, moved.lists.emplace_back()));
  EncodedColumn spare;
  for (int j = 0; j < schema.size(); ++j) {
    const ShufflePlan& shuffle = schema.ListOf(j) < 0 ? of_rows : of_cells[schema.ListOf(j)];
    MayPause();
    EncodedColumn before = std::move(parsed.columns[j]);
    EncodedColumn& after = moved.columns.emplace_back();
    if (EncodedColumn::HasNumbers(schema[j]))
      after.numbers = MoveCells(shuffle, std::move(before.numbers), spare.numbers);
    if (EncodedColumn::HasCodes(schema[j]))
      after.codes = MoveCells(shuffle, std::move(before.codes), spare.codes);
    if (EncodedColumn::HasSpellings(schema[j])) after.spellings = shuffle.Move(before.spellings);
    if (schema[j].has_originals()) after.originals = shuffle.Move(before.originals);
  }
  return moved;
}

constexpr int64_t kNoRow = std::numeric_limits<int64_t>::max();

// The earliest row of the file whose cell differs from the first in its group, missing ones aside.
int64_t FirstVarying(const ColumnInfo& info, const EncodedColumn& column,
                     const Shard::Groups& groups) {
  const bool as_numbers = EncodedColumn::HasNumbers(info);
  const auto value_of = [&](int64_t row) {
    if (as_numbers) return column.numbers[row];
    return column.codes[row] == kMissingCode ? std::nan("") : column.codes[row];
  };
  int64_t earliest = kNoRow;
  for (int64_t group = 0; group < groups.rows.size(); ++group) {
    double first = std::nan("");
    for (int64_t row = groups.rows[group].begin; row < groups.rows[group].end; ++row) {
      const double value = value_of(row);
      if (std::isnan(first)) first = value;
      if (!std::isnan(value) && value != first)
        earliest = std::min(earliest, groups.file_rows[row]);
    }
  }
  return earliest;
}

void NoteVaryingColumns(Transport& transport, const EncodedRows& rows, const Shard::Groups& groups,
                        SchemaInfo& schema) {
  std::vector<int64_t> own;
  for (int j = 0; const ColumnInfo& info : schema.columns()) {
    MayPause();
    own.push_back(info.column().has_list() ? kNoRow : FirstVarying(info, rows.columns[j], groups));
    ++j;
  }
  for (const std::vector<int64_t>& other : GatherOnAll(transport, own)) {
    std::ranges::transform(own, other, own.begin(), std::ranges::min);
  }
  for (int j = 0; j < schema.columns_size(); ++j) {
    if (own[j] != kNoRow)
      schema.mutable_columns(j)->mutable_column()->mutable_first_varying()->set_row(own[j] + 1);
  }
}

Shard Assemble(Transport& transport, const Schema& draft, EncodedRows rows,
               Arrangement arrangement) {
  // The plan may be large, so a temporary takes it and frees it.
  rows = MoveRows(transport, draft, ShufflePlan(std::move(arrangement.shuffle)), std::move(rows));
  if (draft.is_grouped() && !draft.options().order_by().empty()) {
    const ShufflePlan sort = SortByTime(transport, draft, rows, arrangement.groups.rows);
    if (!sort.is_idle()) {
      rows = MoveRows(transport, draft, sort, std::move(rows));
      arrangement.groups.file_rows = sort.Move(arrangement.groups.file_rows);
    }
  }
  SchemaInfo schema = draft.info();
  schema.set_observations(arrangement.observations);
  schema.set_empty_rows(CountEmptyRows(draft, [&] {
    return SumOverRanks(transport, std::ranges::count(FindEmptyRows(draft, rows), 1)).total;
  }));
  if (draft.is_grouped()) NoteVaryingColumns(transport, rows, arrangement.groups, schema);
  return {std::make_shared<Schema>(std::move(schema)), std::move(arrangement.chunks),
          std::move(rows), std::move(arrangement.groups)};
}

}  // namespace

OwnChunks ChunksOfFlatRows(int64_t rows, int rank, int ranks) {
  const Chunking chunking(rows);
  const Range chunks = chunking.ChunksOf(rank, ranks);
  OwnChunks own = {.first = chunks.begin, .edges = {}};
  for (int64_t chunk = chunks.begin; chunk <= chunks.end; ++chunk)
    own.edges.push_back(chunking.FirstStepOf(chunk));
  return own;
}

int64_t CountEmptyRows(const Schema& schema, absl::FunctionRef<int64_t()> count_all) {
  const auto is_complete = [](const ColumnInfo& info) {
    return !info.column().has_list() && info.column().missing_cells() == 0;
  };
  if (schema.is_grouped() || schema.info().rules().counts_empty_rows() ||
      std::ranges::any_of(schema.info().columns(), is_complete))
    return 0;
  const int64_t count = count_all();
  return count == schema.rows() ? 0 : count;
}

Shard Repartition(Transport& transport, const Schema& draft, EncodedRows rows,
                  const Command::Pieces& pieces) {
  Arrangement arrangement = Arrange(transport, draft, rows, PlacePieces(pieces, transport.ranks()));
  return Assemble(transport, draft, std::move(rows), std::move(arrangement));
}

Shard RepartitionFlat(Transport& transport, SchemaInfo schema, EncodedRows rows,
                      std::span<const Range> places, std::optional<RowVector<int64_t>> file_rows) {
  std::vector<int64_t> edges;
  for (const Range run : places) edges.insert(edges.end(), {run.begin, run.end});
  ShufflePlan::Runs of_ranks;
  int64_t total = 0;
  for (const std::vector<int64_t>& other : GatherOnAll(transport, edges)) {
    RowVector<Range>& runs = of_ranks.emplace_back();
    for (size_t i = 0; i < other.size(); i += 2) {
      AddRun({.begin = other[i], .end = other[i + 1]}, runs);
      total += other[i + 1] - other[i];
    }
  }
  schema.set_rows(total);
  for (ColumnInfo& info : *schema.mutable_columns()) info.mutable_column()->set_cells(total);
  Arrangement arrangement = ArrangeRows(transport, of_ranks, total);
  if (file_rows) {
    const ShufflePlan& shuffle = arrangement.shuffle;
    arrangement.groups.file_rows =
        shuffle.is_idle() ? *std::move(file_rows) : shuffle.Move(*file_rows);
    file_rows.reset();
  }
  return Assemble(transport, Schema(std::move(schema)), std::move(rows), std::move(arrangement));
}

Shard RepartitionEncoded(Transport& transport, SchemaInfo schema, EncodedRows rows,
                         RowOrigins origins) {
  CountCells(transport, rows, std::ssize(origins.file_rows), schema);
  const Schema draft(std::move(schema));
  Arrangement arrangement = ArrangeObservations(transport, draft, rows, std::move(origins));
  return Assemble(transport, draft, std::move(rows), std::move(arrangement));
}

}  // namespace emfold
