#include "client/cli/parquet/table_converter.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "client/cli/output/row_text.h"
#include "client/cli/parquet/parquet_file.h"

namespace emfold {
namespace {

arrow::Status InputChanged() {
  return arrow::Status::Invalid("the input changed while it was being read; run this again");
}

bool IsEstimate(const std::string& name) {
  return name != "step" && name.find("_likeliest") == std::string::npos;
}

bool IsDictionary(const std::shared_ptr<arrow::Field>& field) {
  return field != nullptr && field->type()->id() == arrow::Type::DICTIONARY;
}

// Encodes filled cells with the input's categories, in their order, and then any new ones.
arrow::Result<std::shared_ptr<arrow::Array>> WithCategoriesOf(
    const arrow::DictionaryArray& original, const std::shared_ptr<arrow::Array>& cells) {
  ARROW_ASSIGN_OR_RAISE(const auto categories,
                        arrow::compute::Cast(*original.dictionary(), cells->type()));
  ARROW_ASSIGN_OR_RAISE(const auto both, arrow::Concatenate({categories, cells}));
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum encoded, arrow::compute::DictionaryEncode(both));
  const auto coded = encoded.array_as<arrow::DictionaryArray>();
  return std::make_shared<arrow::DictionaryArray>(
      arrow::dictionary(arrow::int32(), cells->type(), original.dict_type()->ordered()),
      coded->indices()->Slice(categories->length()), coded->dictionary());
}

// Returns what pandas noted in the input, such as its index, without the dtypes of `changed`.
std::shared_ptr<const arrow::KeyValueMetadata> PandasMetadata(
    const arrow::Schema& input, const std::vector<std::string>& changed) {
  if (input.metadata() == nullptr) return nullptr;
  const std::string text = input.metadata()->Get("pandas").ValueOr("");
  nlohmann::json pandas = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!pandas.contains("columns")) return nullptr;
  for (nlohmann::json& column : pandas["columns"]) {
    if (!column.is_object() || !column["field_name"].is_string() ||
        std::ranges::count(changed, column["field_name"].get<std::string>()) == 0)
      continue;
    // pandas then takes the dtype from the cells.
    column["pandas_type"] = "object";
    column["numpy_type"] = "object";
    column["metadata"] = nullptr;
  }
  auto metadata = std::make_shared<arrow::KeyValueMetadata>();
  metadata->Append("pandas", pandas.dump());
  return metadata;
}

}  // namespace

arrow::Status TableConverter::Inspect(const v1::Table& table) {
  if (columns_.empty()) ARROW_RETURN_NOT_OK(ChooseColumns(table));
  for (Column& column : columns_) {
    if (column.typed) column.typed->Inspect(table.columns(column.position));
  }
  return arrow::Status::OK();
}

arrow::Status TableConverter::ChooseColumns(const v1::Table& table) {
  ARROW_ASSIGN_OR_RAISE(input_schema_, CommonSchema(input_.files));
  std::set<std::string> to_read;
  for (int j = 0; j < table.columns_size(); ++j) {
    const std::string& name = table.columns(j).name();
    // The column that numbers the draws comes after the dataset's.
    if (!input_.dataset.columns().empty() && j >= input_.dataset.columns_size()) {
      columns_.push_back({.name = name,
                          .field = nullptr,
                          .typed = TypedColumn(TypedColumn::Hints()),
                          .position = j});
      continue;
    }
    if (const auto holder = FieldOf(name); holder != nullptr && CanCopy(holder)) {
      if (to_read.insert(holder->name()).second)
        columns_.push_back({.name = holder->name(), .field = holder});
      continue;
    }
    columns_.push_back({.name = name,
                        .field = input_schema_->GetFieldByName(name),
                        .typed = TypedColumn(HintsFor(table.columns(j), j)),
                        .position = j});
    if (IsDictionary(columns_.back().field)) to_read.insert(name);
  }
  // The service leaves out the row numbers of pandas.
  for (const auto& field : input_schema_->fields()) {
    if (field->name().starts_with("__index_level_") && arrow::is_integer(field->type()->id()) &&
        to_read.insert(field->name()).second)
      columns_.push_back({.name = field->name(), .field = field});
  }
  if (!to_read.empty())
    input_rows_ = std::make_unique<InputRows>(input_.files, to_read, input_.copies);
  return arrow::Status::OK();
}

std::shared_ptr<arrow::Field> TableConverter::FieldOf(const std::string& name) const {
  if (auto field = input_schema_->GetFieldByName(name)) return field;
  // With --columns, the rest of a struct may not be wanted.
  if (!input_.dataset.read_options().columns().empty()) return nullptr;
  for (const auto& field : input_schema_->fields()) {
    if (field->type()->num_fields() > 0 && name.starts_with(field->name() + ".")) return field;
  }
  return nullptr;
}

bool TableConverter::CanCopy(const std::shared_ptr<arrow::Field>& field) const {
  return std::ranges::none_of(input_.filled_columns,
                              [&](const std::string& name) { return FieldOf(name) == field; }) &&
         ParquetCanHold(field);
}

TypedColumn::Hints TableConverter::HintsFor(const v1::TableColumn& column, int position) const {
  const v1::Dataset& dataset = input_.dataset;
  // The first column of a forecast is its id or its step.
  if (input_.is_forecast && position > 0 && IsEstimate(column.name()))
    return {.input_type = arrow::float64()};
  if (dataset.columns().empty()) return {.is_text = column.is_text()};
  const auto field = input_schema_->GetFieldByName(column.name());
  // CSV has no types. There, `is_text` marks even a number that is spelled 1.50. That spelling
  // matters only in a label, where 1.10 is not 1.1.
  const bool is_csv = dataset.read_options().format() == v1::ReadOptions::FORMAT_CSV;
  const bool has_labels = input_.label_columns.contains(absl::AsciiStrToLower(column.name()));
  TypedColumn::Hints hints = {
      .is_text = column.is_text() && (!is_csv || has_labels),
      .words_are_missing = dataset.columns(position).type() == v1::Column::TYPE_NUMBER};
  hints.keeps_spellings_apart =
      is_csv &&
      (has_labels || !input_.model_columns.contains(absl::AsciiStrToLower(column.name())));
  if (field != nullptr) hints.input_type = field->type();
  return hints;
}

arrow::Result<arrow::RecordBatchVector> TableConverter::Convert(const v1::Table& table) {
  arrow::ArrayVector made(columns_.size());
  for (size_t j = 0; j < columns_.size(); ++j) {
    if (const Column& column = columns_[j]; column.typed) {
      ARROW_ASSIGN_OR_RAISE(made[j], column.typed->Convert(table.columns(column.position)));
    }
  }
  const int64_t rows = RowsOf(table);
  if (input_rows_ == nullptr)
    return arrow::RecordBatchVector{arrow::RecordBatch::Make(SchemaOf(made), rows, made)};

  // The input's batches end at other rows than the service's.
  arrow::RecordBatchVector batches;
  for (int64_t row = 0; row < rows; row += batches.back()->num_rows()) {
    ARROW_ASSIGN_OR_RAISE(const auto original, input_rows_->Next(rows - row));
    if (original == nullptr) return InputChanged();
    arrow::ArrayVector arrays;
    for (size_t j = 0; j < columns_.size(); ++j) {
      const auto own = original->GetColumnByName(columns_[j].name);
      arrays.push_back(made[j] == nullptr ? own : made[j]->Slice(row, original->num_rows()));
      if (made[j] != nullptr && IsDictionary(columns_[j].field)) {
        ARROW_ASSIGN_OR_RAISE(
            arrays[j], WithCategoriesOf(dynamic_cast<arrow::DictionaryArray&>(*own), arrays[j]));
      }
    }
    batches.push_back(arrow::RecordBatch::Make(SchemaOf(arrays), original->num_rows(), arrays));
  }
  return batches;
}

std::shared_ptr<arrow::Schema> TableConverter::SchemaOf(const arrow::ArrayVector& arrays) const {
  arrow::FieldVector fields;
  std::vector<std::string> changed;
  for (const Column& column : columns_) {
    const auto& type = arrays[fields.size()]->type();
    fields.push_back(column.typed ? arrow::field(column.name, type) : column.field);
    if (column.field == nullptr || column.field->type()->id() != type->id())
      changed.push_back(column.name);
  }
  if (changed.empty() && std::ssize(columns_) >= input_schema_->num_fields())
    return arrow::schema(fields, input_schema_->metadata());
  // Other writers' metadata may describe columns that are no longer as they were.
  return arrow::schema(fields, PandasMetadata(*input_schema_, changed));
}

arrow::Status TableConverter::Finish() {
  if (input_rows_ == nullptr) return arrow::Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto left_over, input_rows_->Next(1));
  return left_over == nullptr ? arrow::Status::OK() : InputChanged();
}

}  // namespace emfold
