// Converts the rows of `impute` and `sample` to Arrow's record batches.
#ifndef EMFOLD_CLIENT_CLI_PARQUET_TABLE_CONVERTER_H_
#define EMFOLD_CLIENT_CLI_PARQUET_TABLE_CONVERTER_H_

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/output/parquet_writer.h"
#include "client/cli/parquet/input_rows.h"
#include "client/cli/parquet/typed_column.h"

namespace emfold {

// A field of a Parquet or Arrow input is copied if nothing in it was filled. Every other column is
// made from the service's cells. Show every table to Inspect, and then Convert each in order.
class TableConverter {
 public:
  // A sample has an empty `input`.
  explicit TableConverter(const ImputedInput& input) : input_(input) {}

  arrow::Status Inspect(const v1::Table& table);
  arrow::Result<arrow::RecordBatchVector> Convert(const v1::Table& table);
  // Fails if the input has rows left over.
  arrow::Status Finish();

 private:
  struct Column {
    std::string name;
    // The column's field in the input, if it has one.
    std::shared_ptr<arrow::Field> field;
    // Absent if the field is copied. Otherwise the cells are at this position in each table.
    std::optional<TypedColumn> typed;
    int position = 0;
  };

  arrow::Status ChooseColumns(const v1::Table& table);
  // Returns the input's field that holds a column, which for a struct has a shorter name.
  std::shared_ptr<arrow::Field> FieldOf(const std::string& name) const;
  bool CanCopy(const std::shared_ptr<arrow::Field>& field) const;
  TypedColumn::Hints HintsFor(const v1::TableColumn& column, int position) const;
  std::shared_ptr<arrow::Schema> SchemaOf(const arrow::ArrayVector& arrays) const;

  const ImputedInput& input_;
  std::shared_ptr<arrow::Schema> input_schema_;
  std::vector<Column> columns_;
  // Null if nothing is taken from the input.
  std::unique_ptr<InputRows> input_rows_;
};

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_PARQUET_TABLE_CONVERTER_H_
