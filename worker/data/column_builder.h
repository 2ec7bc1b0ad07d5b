#ifndef EMFOLD_WORKER_DATA_COLUMN_BUILDER_H_
#define EMFOLD_WORKER_DATA_COLUMN_BUILDER_H_

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "worker/data/encoded.h"
#include "worker/data/schema_info.pb.h"

namespace emfold {

// Encodes the cells of one column that land on one rank, before the other ranks' cells are known.
class ColumnBuilder {
 public:
  // Takes the name, and any list, from `column`.
  ColumnBuilder(const v1::Column& column, const v1::ReadOptions& options);

  const v1::Column& column() const { return column_; }
  int64_t cells() const { return std::ssize(encoded_.numbers); }

  absl::Status Add(absl::string_view cell, const v1::ReadOptions& options);
  void NoteString() { has_strings_ = true; }
  // Adds missing cells until there are `count`.
  void PadTo(int64_t count);

  // `row_of` turns a position among this builder's cells into a row of the dataset; both count from
  // 0.
  ColumnInfo Describe(absl::FunctionRef<int64_t(int64_t)> row_of) const;
  // The views that the whole column turned out to have, with the whole column's codes.
  EncodedColumn Finish(const ColumnInfo& whole) &&;

 private:
  struct Extreme {
    double value;
    // Counted from 1, or 0 if there is none yet.
    int64_t cell = 0;
  };

  bool NeedsSpelling(absl::string_view cell, double number) const;
  void AddMissing();
  void NoteNumber(absl::string_view cell, double number);
  void AddLabel(absl::string_view cell, double number);
  void DropLabels();
  void Locate(absl::string_view cell, v1::Cell& place) const;

  v1::Column column_;
  EncodedColumn encoded_;
  absl::flat_hash_map<std::string, uint32_t> code_of_;
  Extreme least_ = {.value = HUGE_VAL};
  Extreme greatest_ = {.value = -HUGE_VAL};
  int fractional_labels_ = 0;
  bool keeps_labels_ = true;
  bool has_spellings_ = false;
  bool has_strings_ = false;
  bool holds_ids_;
  bool holds_times_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_COLUMN_BUILDER_H_
