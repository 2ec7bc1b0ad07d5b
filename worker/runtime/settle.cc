#include "worker/runtime/settle.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <string>
#include <utility>

#include "worker/comm/collectives.h"
#include "worker/data/chunking.h"

namespace emfold {
namespace {

// Where a piece lies in the dataset, and among the rows of the rank that parsed it.
struct PlacedPiece {
  Range rows;
  int64_t parsed_at;
};

using PiecesByRank = std::vector<std::vector<PlacedPiece>>;

PiecesByRank Place(const Command::Pieces& pieces, int ranks) {
  PiecesByRank placed(ranks);
  int64_t row = 0;
  for (int i = 0; i < pieces.ranks_size(); ++i) {
    if (pieces.ranks(i) < ranks) {
      std::vector<PlacedPiece>& own = placed[pieces.ranks(i)];
      own.push_back({.rows = {.begin = row, .end = row + pieces.rows(i)},
                     .parsed_at = own.empty() ? 0 : own.back().parsed_at + own.back().rows.size()});
    }
    row += pieces.rows(i);
  }
  return placed;
}

class Mover {
 public:
  Mover(Transport& transport, const Command::Pieces& pieces, int64_t rows)
      : transport_(transport), pieces_(Place(pieces, transport.ranks())), chunking_(rows) {}

  Range OwnedBy(int rank) const {
    return chunking_.RowsOf(chunking_.ChunksOf(rank, transport_.ranks()));
  }

  template <typename T>
  AlignedVector<T> Move(const AlignedVector<T>& parsed) {
    const Range own = OwnedBy(transport_.rank());
    AlignedVector<T> settled(PadRows(own.size()));
    const auto outgoing = [&](int to) {
      std::string bytes;
      for (const PlacedPiece& piece : pieces_[transport_.rank()]) {
        const Range rows = piece.rows.Intersect(OwnedBy(to));
        if (rows.empty()) continue;
        const size_t filled = bytes.size();
        bytes.resize(filled + (rows.size() * sizeof(T)));
        std::memcpy(&bytes[filled], &parsed[piece.parsed_at + rows.begin - piece.rows.begin],
                    rows.size() * sizeof(T));
      }
      return bytes;
    };
    const auto incoming = [&](int from, const std::string& bytes) {
      const char* next = bytes.data();
      for (const PlacedPiece& piece : pieces_[from]) {
        const Range rows = piece.rows.Intersect(own);
        if (rows.empty()) continue;
        std::memcpy(&settled[rows.begin - own.begin], next, rows.size() * sizeof(T));
        next += rows.size() * sizeof(T);
      }
    };
    Exchange(transport_, outgoing, incoming);
    return settled;
  }

 private:
  Transport& transport_;
  PiecesByRank pieces_;
  Chunking chunking_;
};

}  // namespace

std::vector<ColumnInfo> DescribePieces(TableBuilder& table, const Command::Pieces& pieces,
                                       int rank) {
  const std::vector<PlacedPiece> own = Place(pieces, rank + 1)[rank];
  const auto dataset_row = [&own](int64_t parsed) {
    const PlacedPiece& piece =
        std::ranges::upper_bound(own, parsed, {}, &PlacedPiece::parsed_at)[-1];
    return piece.rows.begin + parsed - piece.parsed_at;
  };
  std::vector<ColumnInfo> columns;
  for (const ColumnBuilder& column : table.columns())
    columns.push_back(column.Describe(dataset_row));
  return columns;
}

Shard Settle(Transport& transport, TableBuilder table, const Command::Settle& command) {
  const auto& piece_rows = command.pieces().rows();
  const int64_t rows = std::accumulate(piece_rows.begin(), piece_rows.end(), int64_t{0});
  auto schema = std::make_shared<Schema>(
      rows, std::vector<ColumnInfo>(command.columns().begin(), command.columns().end()));
  Mover mover(transport, command.pieces(), rows);
  std::vector<EncodedColumn> columns;
  for (int j = 0; const ColumnInfo& info : schema->columns()) {
    const EncodedColumn parsed = std::move(table.columns()[j++]).Finish(info);
    EncodedColumn& settled = columns.emplace_back();
    if (!info.column().has_first_text()) settled.numbers = mover.Move(parsed.numbers);
    if (info.column().has_category_count()) settled.codes = mover.Move(parsed.codes);
  }
  return {std::move(schema), mover.OwnedBy(transport.rank()), std::move(columns)};
}

}  // namespace emfold
