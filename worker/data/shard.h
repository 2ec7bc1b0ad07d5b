// A rank's part of a loaded dataset, and the views through which a model reads it.
#ifndef EMFOLD_WORKER_DATA_SHARD_H_
#define EMFOLD_WORKER_DATA_SHARD_H_

#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "worker/base/range.h"
#include "worker/data/chunking.h"
#include "worker/data/encoded.h"
#include "worker/data/schema.h"

namespace emfold {

// A function of a cell, such as log x, that is too slow to compute in every round and so is cached.
using CellFunction = double (*)(double);

// The arrays behind one ColumnUse. Positions count from the shard's first item of their level.
struct ColumnView {
  // Exactly one of these two is set.
  const double* numbers = nullptr;
  const uint32_t* codes = nullptr;
  // The nestings from the observations down to the cells.
  std::vector<const Nesting*> levels;
  const EncodedColumn* source = nullptr;

  // Returns the cells that belong to a range of items of the given level.
  Range CellsOf(Range items, int level = 0) const {
    for (; level < std::ssize(levels); ++level) {
      items = {.begin = levels[level]->starts[items.begin],
               .end = levels[level]->starts[items.end]};
    }
    return items;
  }
  Range CellsOf(int64_t item, int level = 0) const {
    return CellsOf({.begin = item, .end = item + 1}, level);
  }
  bool IsMissing(int64_t cell) const {
    return codes != nullptr ? codes[cell] == kMissingCode : std::isnan(numbers[cell]);
  }
};

// Adds the bags of the view's lists that `bags` does not have yet.
void FillBags(const ColumnView& view, Bags& bags);

// Returns 1 for each row in which every cell and every list is missing, and 0 for the others. The
// columns must not be padded yet.
RowVector<uint8_t> FindEmptyRows(const Schema& schema, const EncodedRows& rows);

// The consecutive observations of a dataset that one rank keeps in memory, with each group's rows
// together and in order. Worker owns the shards, and passes read them. The cells never change, but
// derived columns are cached on first use.
//
// Columns are padded, so kernels may read kRowGroup cells past the end of any of them.
class Shard {
 public:
  struct Groups {
    // Empty if the rows are not grouped.
    Nesting rows;
    // Each row's position in the file, from 0. Empty if that equals its position in the dataset.
    RowVector<int64_t> file_rows;
    // One for each observation. Empty unless long sequences have been cut.
    RowVector<Segment> segments;
  };

  Shard(std::shared_ptr<const Schema> schema, OwnChunks chunks, EncodedRows rows, Groups groups);

  const Schema& schema() const { return *schema_; }
  const EncodedRows& encoded() const { return rows_; }
  // Gives up the arrays, for another shard to reuse.
  EncodedRows TakeRows() && { return std::move(rows_); }
  const OwnChunks& chunks() const { return chunks_; }
  // Numbered as in the whole dataset. Every other position here counts from the shard's start.
  Range observations() const { return chunks_.observations(); }
  int64_t rows() const { return RowsOf({.begin = 0, .end = observations().size()}).end; }
  int64_t steps() const;
  int64_t Bytes() const;

  Range RowsOf(Range observations) const;
  int64_t ObservationOf(int64_t row) const {
    return schema_->is_grouped() ? groups_.rows.ItemOf(row) : row;
  }
  // Returns the row's position in the file, from 0.
  int64_t FileRow(int64_t row) const;
  const RowVector<int64_t>& file_rows() const { return groups_.file_rows; }
  // Returns the first row of an item of the given level, such as a group or a cell of a list.
  int64_t RowOf(const ColumnView& view, int level, int64_t item) const;
  // Null if the rows are not grouped.
  const Nesting* groups() const { return schema_->is_grouped() ? &groups_.rows : nullptr; }
  // False on a rank that has no rows of a cut dataset.
  bool is_cut() const { return !groups_.segments.empty(); }
  Segment SegmentOf(int64_t observation) const {
    return groups_.segments.empty() ? Segment() : groups_.segments[observation];
  }
  // Null if the column has one cell in each row.
  const Nesting* ListOf(int column) const;
  std::string Spelling(int column, int64_t cell) const {
    return rows_.columns[column].Spelling((*schema_)[column], cell);
  }
  std::string AsTyped(int column, int64_t cell) const {
    return rows_.columns[column].AsTyped((*schema_)[column], cell);
  }
  // The result of FindEmptyRows, or null if the dataset has no empty rows.
  const uint8_t* empty_rows() const { return is_empty_.empty() ? nullptr : is_empty_.data(); }
  // Returns the observation's value of --group-by, or an empty string if there is no such column.
  std::string IdOf(int64_t observation) const;

  // Requires that the schema allows the use. View, Derived and BagsOf cache what they compute, so
  // their results last as long as the shard.
  ColumnView View(const ColumnUse& use);
  // Returns function(scale * x) for each cell x of the view.
  const double* Derived(const ColumnView& view, CellFunction function, double scale);
  const Bags& BagsOf(const ColumnView& view);

 private:
  const EncodedColumn& FirstCellOfEachGroup(int column);
  const EncodedColumn& RepeatedAlong(int column, const Nesting& list);
  const Nesting& MissingLists();

  std::shared_ptr<const Schema> schema_;
  OwnChunks chunks_;
  EncodedRows rows_;
  Groups groups_;
  RowVector<uint8_t> is_empty_;
  Nesting missing_lists_;
  std::map<int, EncodedColumn> first_cells_of_groups_;
  std::map<std::pair<int, const Nesting*>, EncodedColumn> repeated_cells_;
  std::map<std::pair<const EncodedColumn*, double>, std::map<CellFunction, CellVector<double>>>
      derived_;
  std::map<const EncodedColumn*, Bags> bags_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_SHARD_H_
