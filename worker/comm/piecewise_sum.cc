#include "worker/comm/piecewise_sum.h"

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "worker/base/raw_bytes.h"

namespace emfold {
namespace {

using Subtrees = std::vector<TreeSum::Subtree>;

// Halving needs a power of two of ranks. So the first few ranks form pairs, in which the second
// hands its subtrees to the first, and only the first has a *seat*.
class Seats {
 public:
  explicit Seats(int ranks)
      : count_(static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)))),
        pairs_(ranks - count_) {}

  int count() const { return count_; }
  bool IsPaired(int rank) const { return rank < 2 * pairs_; }
  int SeatOf(int rank) const { return IsPaired(rank) ? rank / 2 : rank - pairs_; }
  int RankAt(int seat) const { return seat < pairs_ ? 2 * seat : seat + pairs_; }

 private:
  int count_;
  int pairs_;
};

// One rank's subtrees for some positions of the array.
class Piece {
 public:
  Piece(const Subtrees& whole, Range positions, TreeSum& spares)
      : sum_(spares), positions_(positions) {
    for (const TreeSum::Subtree& subtree : whole) {
      AlignedVector<double> values = sum_.Zeros(positions.size());
      if (subtree.sparse) {
        subtree.sparse->AddTo(values, positions.begin);
      } else {
        std::copy_n(&subtree.values[positions.begin], positions.size(), values.begin());
      }
      subtrees_.push_back({.chunks = subtree.chunks, .values = std::move(values)});
    }
  }

  Range positions() const { return positions_; }

  std::string Pack(Range positions) const {
    std::string message;
    for (const TreeSum::Subtree& subtree : subtrees_) {
      AppendRaw(subtree.chunks, message);
      const absl::string_view bytes =
          RawBytes(subtree.values.data() + (positions.begin - positions_.begin), positions.size());
      message.append(bytes.data(), bytes.size());
    }
    return message;
  }

  // Keeps only these positions, and merges in what a neighbour has packed of them.
  void Merge(Range positions, absl::string_view message, bool neighbour_is_earlier) {
    if (neighbour_is_earlier) Unpack(message, positions.size());
    for (TreeSum::Subtree& subtree : subtrees_) {
      AlignedVector<double>& values = subtree.values;
      values.erase(values.begin(), values.begin() + (positions.begin - positions_.begin));
      values.resize(positions.size());
      sum_.Add(std::move(subtree));
    }
    if (!neighbour_is_earlier) Unpack(message, positions.size());
    subtrees_ = sum_.Release();
    positions_ = positions;
  }

  // Once every rank's subtrees have been merged.
  std::string Total() && {
    for (TreeSum::Subtree& subtree : subtrees_) sum_.Add(std::move(subtree));
    const AlignedVector<double> total = sum_.Total();
    return std::string(RawBytes(total.data(), total.size()));
  }

 private:
  void Unpack(absl::string_view message, int64_t size) {
    while (!message.empty()) {
      const auto chunks = ConsumeRaw<Range>(message);
      AlignedVector<double> values = sum_.Zeros(size);
      message.remove_prefix(
          message.copy(reinterpret_cast<char*>(values.data()), size * sizeof(double)));
      sum_.Add({.chunks = chunks, .values = std::move(values)});
    }
  }

  TreeSum& sum_;
  Range positions_;
  Subtrees subtrees_;
};

// On rank 0, it writes the piece's total to `total`.
void SumPiece(Transport& transport, Piece piece, double* total) {
  const Seats seats(transport.ranks());
  const int rank = transport.rank();
  if (seats.IsPaired(rank) && rank % 2 == 1) {
    transport.Send(rank - 1, piece.Pack(piece.positions()));
    return;
  }
  if (seats.IsPaired(rank))
    piece.Merge(piece.positions(), transport.Receive(rank + 1), /*neighbour_is_earlier=*/false);
  const int seat = seats.SeatOf(rank);
  for (int step = 1; step < seats.count(); step *= 2) {
    const int partner = seats.RankAt(seat ^ step);
    const int half = partner < rank ? 1 : 0;
    const std::string given = piece.Pack(piece.positions().Part(1 - half, 2));
    transport.Post(partner, given);
    const std::string taken = transport.Receive(partner);
    transport.Flush();
    piece.Merge(piece.positions().Part(half, 2), taken, partner < rank);
  }
  // The halves come together again in the reverse order.
  std::string sums = std::move(piece).Total();
  for (int step = seats.count() / 2; step > 0; step /= 2) {
    if (seat >= step) {
      transport.Send(seats.RankAt(seat - step), sums);
      return;
    }
    sums += transport.Receive(seats.RankAt(seat + step));
  }
  std::memcpy(total, sums.data(), sums.size());
}

}  // namespace

void SumPiecewise(Transport& transport, TreeSum& own, int64_t size, Range positions) {
  if (transport.ranks() == 1) return;
  const bool is_root = transport.rank() == 0;
  if (is_root) own.ExpandFirst();
  Subtrees whole = own.Release();
  TreeSum spares(AddInto);
  const int64_t length = ValuesOfPiece(transport.ranks());
  for (int64_t first = positions.begin; first < positions.end; first += length) {
    SumPiece(transport,
             Piece(whole, positions.Intersect(Range{.end = length}.Shifted(first)), spares),
             is_root ? &whole[0].values[first] : nullptr);
  }
  if (positions.end == size) whole.resize(is_root ? 1 : 0);
  for (TreeSum::Subtree& subtree : whole) own.Add(std::move(subtree));
}

}  // namespace emfold
