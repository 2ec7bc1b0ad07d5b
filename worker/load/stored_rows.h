// The form in which the state directory keeps a load's rows: blocks of encoded cells, which a
// reload takes in without parsing, on any number of ranks. It is a stored format, so it must stay
// readable.
//
// A block has these parts, in little-endian bytes. The load's schema says which are present.
//
//   int64 count of rows
//   int64 first row, or if the rows are grouped an int64 for each row's place in the file
//   for each list     a double for each row: its length
//   for each column   its codes, in 1, 2 or 4 bytes each, as its labels require
//                     its numbers: a byte 1 and a double for the first cell of each code,
//                                  or a byte 0 and a double for each cell
//                     its spellings and its originals: a uint32 for each length, then the bytes
#ifndef EMFOLD_WORKER_LOAD_STORED_ROWS_H_
#define EMFOLD_WORKER_LOAD_STORED_ROWS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "worker/comm/transport.h"
#include "worker/data/shard.h"
#include "worker/load/grouping.h"

namespace emfold {

// Returns about a megabyte of the shard's rows, from `first` on.
std::string WriteBlock(const Shard& shard, int64_t first);

// The number of rows in a block, or 0 if it is too short to be one.
int64_t CountRowsOfBlock(absl::string_view block);

// One rank's part of a reload. It takes the blocks that the rank is sent, in the order of the file.
class RestoredRows {
 public:
  // `expected_rows` is about how many this rank will get.
  RestoredRows(SchemaInfo schema, int64_t expected_rows);

  absl::Status Add(absl::string_view block);
  // A bound on the arrays that Finish adds.
  int64_t BytesToMove() const;
  // Every rank must call it together.
  Shard Finish(Transport& transport) &&;

 private:
  Schema schema_;
  EncodedRows rows_;
  int64_t count_ = 0;
  // One or the other, as the rows are flat or not.
  RowVector<Range> places_;
  RowOrigins origins_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_STORED_ROWS_H_
