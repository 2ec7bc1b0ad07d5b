#ifndef EMFOLD_WORKER_DATA_TABLE_BUILDER_H_
#define EMFOLD_WORKER_DATA_TABLE_BUILDER_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "worker/data/column_builder.h"
#include "worker/data/encoded.h"
#include "worker/data/json_reader.h"
#include "worker/data/schema.h"

namespace emfold {

// How far a piece was read. After an error, the counts lead to the record at fault.
struct PieceOutcome {
  int64_t rows = 0;
  int64_t lines = 0;
  // For JSON Lines. The cells are those that are not missing.
  int64_t cells = 0;
  std::vector<Sighting> sightings;
  absl::Status status;
};

// Encodes the rows that land on one rank during a load. After an error it is of no further use.
class TableBuilder final : private JsonReader::Handler {
 public:
  // Only CSV has names in advance.
  TableBuilder(std::span<const std::string> column_names, v1::ReadOptions options);

  // A piece from a Splitter.
  PieceOutcome AddPiece(std::string piece);
  // Rows that came in a message, in place of any pieces.
  absl::Status AddTable(const v1::Table& table);
  // After JSON Lines: takes on the whole file's columns, and fills what this rank lacks of them.
  void Conform(std::span<const v1::Column> columns);

  int64_t rows() const { return rows_; }
  // `dataset_row` turns a position among this builder's rows into one in the dataset.
  std::vector<ColumnInfo> Describe(absl::FunctionRef<int64_t(int64_t)> dataset_row) const;
  EncodedRows Finish(const Schema& schema) &&;

 private:
  void AddCsv(std::string piece);
  absl::Status AddRow(std::span<const absl::string_view> cells);
  void AddJsonLines(std::string piece);
  absl::Status OnCell(const JsonReader::Place& place, absl::string_view cell) override;
  absl::Status OnList(absl::string_view list, int64_t length) override;
  void NoteEmpty(const JsonReader::Place& place);
  Nesting& ListBeforeThisRow(absl::string_view name);
  absl::Status AddColumn(const v1::TableColumn& column);

  std::vector<ColumnBuilder> columns_;
  absl::flat_hash_map<std::string, Nesting> lists_;
  v1::ReadOptions options_;
  int64_t rows_ = 0;
  int64_t json_cells_ = 0;
  PieceOutcome outcome_;
  // For JSON Lines. A name can be met both in a list and outside one.
  std::array<absl::flat_hash_map<std::string, int>, 2> column_of_;
  std::array<absl::flat_hash_set<std::string>, 2> seen_empty_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_TABLE_BUILDER_H_
