// One rank's side of a load, which its Worker keeps from the first piece to the last. The pool has
// up to one slot for each thread. A slot is a PieceParser with the rows that it has parsed, so
// slots work in parallel without locks. Rank 0's Load decides which slot gets each piece.
#ifndef EMFOLD_WORKER_LOAD_PARSER_POOL_H_
#define EMFOLD_WORKER_LOAD_PARSER_POOL_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/base/thread_pool.h"
#include "worker/comm/transport.h"
#include "worker/input/pieces/piece_parser.h"
#include "worker/load/piece_reader.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {
class ParserPool {
 public:
  // The memory that a slot takes for a column with no cells, including its description.
  static constexpr int64_t kBytesForColumn = 2048;

  ParserPool(Command::OpenLoad command, int rank, ThreadPool& pool);

  // Works on the pieces that the command gives to this rank. `texts` has the contents of those that
  // name no file. Returns how many bytes were read.
  int64_t Parse(const Command::PieceAssignments& assignments, std::vector<std::string> texts,
                Reply& reply);
  // Estimates the peak memory of repartitioning the rows so far.
  int64_t PeakBytes(int ranks);
  // A bound on the arrays that ending the load adds, for the ScratchSpace to have room for.
  int64_t BytesToMove();

  // Adds to `reply` a description of each column in this rank's pieces, with rows numbered as in
  // the whole dataset. Every rank must call it together.
  absl::Status Describe(const Command::DescribeLoad& command, Transport& transport, Reply& reply);
  // Returns the rows of this rank's pieces, in file order.
  EncodedRows Finish(const Schema& schema, const Command::Pieces& pieces) &&;

 private:
  struct ParserSlot {
    explicit ParserSlot(const Command::OpenLoad& command)
        : parser(command.columns(), command.options(), command.rules()) {}

    // Returns whether the piece is finished. One that names a file may take several calls.
    absl::StatusOr<bool> Parse(const Command::PieceAssignments::Piece& piece,
                               const FileLayout& layout, std::string text);
    // Adopts the command's JSON columns, and applies its respellings.
    absl::Status AdoptColumns(const Command::DescribeLoad& command);
    std::vector<ColumnInfo> Describe(const std::vector<bool>& want_labels);

    // Adds a range of this slot's rows to the totals.
    void AddTotals(Range rows, Reply::FileTotals& totals);

    PieceParser parser;
    // Set while the slot is working on a piece that names a file.
    std::unique_ptr<PieceReader> reader;
  };

  int size() const { return static_cast<int>(slots_.size()); }
  absl::Status AdoptColumns(const Command::DescribeLoad& command);
  void Describe(const Command::DescribeLoad& command, const std::vector<bool>& want_labels,
                Reply& reply);

  Command::OpenLoad command_;
  int rank_;
  ThreadPool& pool_;
  // The slots that have had a piece. There is always at least one.
  std::deque<ParserSlot> slots_;
};

// Returns the positions of the command's pieces that are for `rank`.
std::vector<int> PiecesFor(const Command::PieceAssignments& assignments, int rank);

// Runs ScanRecords over this rank's ranges of a file, from each state in which they could start.
void ScanPieces(const Command::PieceAssignments& assignments, int rank, ThreadPool& pool,
                Reply& reply);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_PARSER_POOL_H_
