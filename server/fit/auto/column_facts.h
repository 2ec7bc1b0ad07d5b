// What the rules of `auto` know of one column: its entry in the schema, and its profile.
// ChooseColumns hands it to left_out_columns.h and allowed_families.h.
#ifndef EMFOLD_SERVER_FIT_AUTO_COLUMN_FACTS_H_
#define EMFOLD_SERVER_FIT_AUTO_COLUMN_FACTS_H_

#include <cstdint>

#include "worker/data/cell_text.h"
#include "worker/data/schema.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// A column with at most this many distinct values may be read as labels, whatever they look like.
inline constexpr int kFewValues = 12;

struct ColumnFacts {
  const ColumnInfo* info;
  // Null unless every cell is a finite number or missing.
  const ColumnSummary* summary = nullptr;
  // Whether rows have weights. A value of a table of frequencies may then be common in one row.
  bool is_weighted = false;

  const v1::Column& column() const { return info->column(); }
  int64_t present() const { return column().cells() - column().missing_cells(); }
  int64_t distinct() const {
    return column().has_category_count() ? column().category_count() : present();
  }
  // Whether each value has this many cells on average.
  bool Repeats(int times) const { return times * distinct() <= present(); }

  // These require a summary.
  bool are_whole() const { return !column().has_first_fraction(); }
  double least() const { return ParseNumber(column().least().text()); }
  double greatest() const { return ParseNumber(column().greatest().text()); }
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_COLUMN_FACTS_H_
