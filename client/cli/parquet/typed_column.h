// Gives a type to one column of imputed or sampled rows, whose cells come as doubles or as text.
#ifndef EMFOLD_CLIENT_CLI_PARQUET_TYPED_COLUMN_H_
#define EMFOLD_CLIENT_CLI_PARQUET_TYPED_COLUMN_H_

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>

#include "emfold/v1/dataset.pb.h"

namespace emfold {

// The type is the first that holds every cell: the input's own, int64, double, boolean, or text.
// Show every batch to Inspect, and then Convert each.
class TypedColumn {
 public:
  struct Hints {
    // Whether the cells are text even where they look like numbers.
    bool is_text = false;
    // Whether the service found only numbers or booleans, so that a word such as NA is a gap.
    bool words_are_missing = false;
    // Whether two spellings of one number, such as 1.1 and 1.10, make the column text.
    bool keeps_spellings_apart = false;
    // The column's type in a Parquet or Arrow input, if it is known.
    std::shared_ptr<arrow::DataType> input_type;
  };

  explicit TypedColumn(const Hints& hints);

  void Inspect(const v1::TableColumn& column);
  arrow::Result<std::shared_ptr<arrow::Array>> Convert(const v1::TableColumn& column) const;

 private:
  void InspectText(const std::string& text);
  // Notes the spelling of a number, and returns whether an earlier cell had another.
  bool IsRespelled(const std::string& text);
  bool IsMissing(const std::string& text) const;
  std::shared_ptr<arrow::DataType> CellType() const;
  arrow::Result<std::shared_ptr<arrow::Array>> CellsAs(
      const v1::TableColumn& column, const std::shared_ptr<arrow::DataType>& type) const;

  bool words_are_missing_;
  bool keeps_spellings_apart_;
  // By the bits of the number.
  std::unordered_map<uint64_t, std::string> spellings_;
  // The type of the input's cells, or null once a cell has not fitted it.
  std::shared_ptr<arrow::DataType> input_type_;
  bool has_cells_ = false;
  bool has_true_or_false_ = false;
  // Whether each type holds all the cells so far.
  bool fits_integer_;
  bool fits_double_;
  bool fits_boolean_ = true;
};

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_PARQUET_TYPED_COLUMN_H_
