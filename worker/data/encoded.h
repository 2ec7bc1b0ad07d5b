// The arrays in which a rank keeps a dataset's cells. A load produces them, and a Shard owns them.
#ifndef EMFOLD_WORKER_DATA_ENCODED_H_
#define EMFOLD_WORKER_DATA_ENCODED_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "worker/base/range.h"
#include "worker/base/texts.h"
#include "worker/data/cell_vector.h"
#include "worker/data/schema_info.pb.h"

namespace emfold {

// The code of a missing cell.
inline constexpr uint32_t kMissingCode = 0;

// One column's cells on one rank. A load does not know which model will read the column, so it
// keeps several views: as numbers, as labels and as text. A view is empty if the column cannot be
// read that way, or does not need it.
struct EncodedColumn {
  // NaN is a missing cell.
  CellVector<double> numbers;
  // Positions in ColumnInfo::labels, counted from 1, or kMissingCode.
  CellVector<uint32_t> codes;
  // For a column with too many labels for codes: the text of each cell that formatting its number
  // would not reproduce. The other entries are empty.
  RowTexts spellings;
  // The text of some cells as the file has it, where that differs from Spelling. Results copy it.
  RowTexts originals;

  // Which views a column has.
  static bool HasCodes(const ColumnInfo& info) { return info.column().has_category_count(); }
  static bool HasNumbers(const ColumnInfo& info) {
    return !info.column().has_first_text() || !HasCodes(info);
  }
  static bool HasSpellings(const ColumnInfo& info) {
    return info.has_spellings() && !HasCodes(info);
  }

  // Appends a range of the cells of `from`, which is another part of the same column.
  void Append(const ColumnInfo& info, const EncodedColumn& from, Range cells);

  // Returns the cell's text, which is empty if the cell is missing.
  std::string Spelling(const ColumnInfo& info, int64_t cell) const;
  // Returns the file's own text if that was kept, and otherwise the Spelling.
  std::string AsTyped(const ColumnInfo& info, int64_t cell) const;
};

// One level of a ragged array: how rows form groups, or how the cells of a list form rows. Each
// outer item is a run of inner items.
struct Nesting {
  // How many inner items each outer item has. NaN is a missing list.
  EncodedColumn lengths;
  // Outer item i has the inner items [starts[i], starts[i + 1]).
  RowVector<int64_t> starts = {0};
  // How many inner items the lower ranks hold. Set only for lists.
  int64_t on_lower_ranks = 0;

  int64_t size() const { return std::ssize(starts) - 1; }
  Range operator[](int64_t item) const { return {.begin = starts[item], .end = starts[item + 1]}; }
  // Returns the outer item that contains the inner item `part`.
  int64_t ItemOf(int64_t part) const {
    return std::ranges::upper_bound(starts, part) - starts.begin() - 1;
  }
  void Add(double length) {
    lengths.numbers.push_back(length);
    starts.push_back(starts.back() + (std::isnan(length) ? 0 : static_cast<int64_t>(length)));
  }
};

// Some rows of a dataset, in the schema's order of columns and of lists.
struct EncodedRows {
  std::vector<EncodedColumn> columns;
  std::vector<Nesting> lists;
};

// A column of lists of labels, as bags of words: each list's distinct codes in ascending order,
// with their counts. Missing cells are left out.
struct Bags {
  struct Entry {
    uint32_t code;
    uint32_t count;
  };
  RowVector<int64_t> starts = {0};
  RowVector<Entry> entries;

  std::span<const Entry> operator[](int64_t list) const {
    return std::span(entries).subspan(starts[list], starts[list + 1] - starts[list]);
  }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_ENCODED_H_
