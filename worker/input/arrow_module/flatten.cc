#include "worker/input/arrow_module/flatten.h"

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>

#include <utility>

namespace emfold {
namespace {

// Flattens a column whose cells may be of any type.
arrow::Status AddColumns(FlatColumn column, std::vector<FlatColumn>& flat);

template <typename ListArray>
arrow::Status AddItems(FlatColumn column, std::vector<FlatColumn>& flat) {
  if (column.list) {
    flat.push_back(std::move(column));
    return arrow::Status::OK();
  }
  const auto& lists = static_cast<const ListArray&>(*column.cells);
  column.list = column.name;
  for (int64_t row = 0; row < lists.length(); ++row) {
    if (!std::in_range<int>(lists.value_length(row)))
      return arrow::Status::CapacityError("a list is too long");
    column.lengths.push_back(lists.IsNull(row) ? -1 : static_cast<int>(lists.value_length(row)));
  }
  ARROW_ASSIGN_OR_RAISE(column.cells, lists.Flatten());
  return AddColumns(std::move(column), flat);
}

arrow::Status AddFields(const FlatColumn& column, std::vector<FlatColumn>& flat) {
  const auto& structs = static_cast<const arrow::StructArray&>(*column.cells);
  for (int i = 0; i < structs.num_fields(); ++i) {
    FlatColumn field = column;
    field.name += "." + structs.type()->field(i)->name();
    ARROW_ASSIGN_OR_RAISE(field.cells, structs.GetFlattenedField(i));
    ARROW_RETURN_NOT_OK(AddColumns(std::move(field), flat));
  }
  return arrow::Status::OK();
}

arrow::Status AddDecoded(FlatColumn column, std::vector<FlatColumn>& flat) {
  const auto& coded = static_cast<const arrow::DictionaryArray&>(*column.cells);
  std::shared_ptr<arrow::Array> values = coded.dictionary();
  // Take cannot read views, which polars writes.
  if (arrow::is_binary_view_like(values->type_id())) {
    ARROW_ASSIGN_OR_RAISE(values, arrow::compute::Cast(*values, arrow::large_binary()));
  }
  ARROW_ASSIGN_OR_RAISE(
      column.cells,
      arrow::compute::Take(*values, *coded.indices(), arrow::compute::TakeOptions::BoundsCheck()));
  return AddColumns(std::move(column), flat);
}

// Arrow's own decoder of runs is in a library that emfold does not bundle.
arrow::Status AddRuns(FlatColumn column, std::vector<FlatColumn>& flat) {
  const auto& runs = static_cast<const arrow::RunEndEncodedArray&>(*column.cells);
  ARROW_ASSIGN_OR_RAISE(const auto ends, runs.LogicalRunEnds(arrow::default_memory_pool()));
  ARROW_ASSIGN_OR_RAISE(const auto wide_ends, arrow::compute::Cast(*ends, arrow::int64()));
  const auto& end_of_run = static_cast<const arrow::Int64Array&>(*wide_ends);
  arrow::Int64Builder run_of_cell;
  for (int64_t run = 0; run < end_of_run.length(); ++run) {
    while (run_of_cell.length() < end_of_run.Value(run))
      ARROW_RETURN_NOT_OK(run_of_cell.Append(run));
  }
  ARROW_ASSIGN_OR_RAISE(const auto indices, run_of_cell.Finish());
  ARROW_ASSIGN_OR_RAISE(column.cells,
                        arrow::DictionaryArray::FromArrays(indices, runs.LogicalValues()));
  return AddDecoded(std::move(column), flat);
}

arrow::Status AddColumns(FlatColumn column, std::vector<FlatColumn>& flat) {
  switch (column.cells->type_id()) {
    case arrow::Type::STRUCT:
      return AddFields(column, flat);
    case arrow::Type::DICTIONARY:
      return AddDecoded(std::move(column), flat);
    case arrow::Type::RUN_END_ENCODED:
      return AddRuns(std::move(column), flat);
    case arrow::Type::EXTENSION:
      column.cells = std::static_pointer_cast<arrow::ExtensionArray>(column.cells)->storage();
      return AddColumns(std::move(column), flat);
    // A map is a list of structs, each with a key and a value.
    case arrow::Type::MAP:
    case arrow::Type::LIST:
      return AddItems<arrow::ListArray>(std::move(column), flat);
    case arrow::Type::LARGE_LIST:
      return AddItems<arrow::LargeListArray>(std::move(column), flat);
    case arrow::Type::LIST_VIEW:
      return AddItems<arrow::ListViewArray>(std::move(column), flat);
    case arrow::Type::LARGE_LIST_VIEW:
      return AddItems<arrow::LargeListViewArray>(std::move(column), flat);
    case arrow::Type::FIXED_SIZE_LIST:
      return AddItems<arrow::FixedSizeListArray>(std::move(column), flat);
    default:
      flat.push_back(std::move(column));
      return arrow::Status::OK();
  }
}

}  // namespace

arrow::Result<std::vector<FlatColumn>> Flatten(const std::string& name,
                                               std::shared_ptr<arrow::Array> array) {
  std::vector<FlatColumn> flat;
  ARROW_RETURN_NOT_OK(AddColumns({.name = name, .cells = std::move(array)}, flat));
  return flat;
}

}  // namespace emfold
