// A rank's side of a load. It has a lane for each thread, and each lane has rows of its own.
#ifndef EMFOLD_WORKER_RUNTIME_LANES_H_
#define EMFOLD_WORKER_RUNTIME_LANES_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/base/thread_pool.h"
#include "worker/input/data_root.h"
#include "worker/input/piece_parser.h"
#include "worker/input/splitter.h"
#include "worker/runtime/commands.pb.h"

namespace emfold {
class Lanes {
 public:
  Lanes(const Command::OpenLoad& command, int rank, ThreadPool& pool);

  // `texts` are those of this rank's pieces that name no file. Returns the bytes that it read.
  int64_t Parse(const Command::Deal& deal, std::vector<std::string> texts, Reply& reply);
  // About the most memory that settling the rows so far would take.
  int64_t PeakBytes();

  // Tells what this rank's pieces say of each column, with rows numbered as in the whole dataset.
  absl::Status Describe(const Command::DescribeLoad& command, Reply& reply);
  // The rows of this rank's pieces, in file order.
  EncodedRows Finish(const Schema& schema, const Command::Pieces& pieces) &&;

 private:
  // A file that a lane reads from its start, a little with each command.
  struct Stream {
    std::unique_ptr<SharedFileReader> reader;
    Splitter splitter;
    int64_t position = 0;
  };

  struct Lane {
    explicit Lane(const Command::OpenLoad& command)
        : parser(command.columns(), command.options()) {}

    absl::Status Parse(const Command::Deal::Piece& piece, const FileLayout& layout,
                       std::string text);
    absl::Status Advance(const Command::Deal::Piece& piece);
    absl::Status Read(const SharedFileReader& reader, int file_number, Range range,
                      std::string& bytes);
    absl::StatusOr<std::vector<ColumnInfo>> Describe(const Command::DescribeLoad& command);

    PieceParser parser;
    // Null once the file is finished.
    std::unique_ptr<Stream> stream;
    int64_t bytes_read = 0;
    // Of the piece that it is on.
    uint64_t fingerprint = 0;
  };

  int rank_;
  ThreadPool& pool_;
  std::deque<Lane> lanes_;
};

// The positions of the pieces that are dealt to a rank.
std::vector<int> PiecesFor(const Command::Deal& deal, int rank);

// Finds where the records of this rank's ranges could end.
void ScanPieces(const Command::Deal& deal, int rank, ThreadPool& pool, Reply& reply);

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_LANES_H_
