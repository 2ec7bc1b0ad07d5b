#include "worker/input/arrow_module/cells.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "proto/cpp/support/text.h"
#include "worker/input/table/shortest_digits.h"

namespace emfold {
namespace {

template <typename ArrayType>
arrow::Result<std::shared_ptr<ArrayType>> CastTo(const arrow::Array& cells) {
  ARROW_ASSIGN_OR_RAISE(
      const auto cast,
      arrow::compute::Cast(cells,
                           arrow::TypeTraits<typename ArrayType::TypeClass>::type_singleton()));
  return std::static_pointer_cast<ArrayType>(cast);
}

void MarkMissingNumbers(const arrow::Array& cells, v1::TableColumn& column) {
  if (cells.null_count() == 0) return;
  for (int i = 0; i < column.numbers_size(); ++i) {
    if (cells.IsNull(i)) column.set_numbers(i, std::nan(""));
  }
}

void WriteDoubles(const arrow::DoubleArray& cells, v1::TableColumn& column) {
  column.mutable_numbers()->Reserve(static_cast<int>(cells.length()));
  std::copy_n(cells.raw_values(), cells.length(),
              column.mutable_numbers()->AddNAlreadyReserved(static_cast<int>(cells.length())));
  MarkMissingNumbers(cells, column);
}

void WriteFloats(const arrow::FloatArray& cells, v1::TableColumn& column) {
  for (const float value : std::span(cells.raw_values(), cells.length()))
    column.add_numbers(NumberOfShortestDigits(value));
  MarkMissingNumbers(cells, column);
}

arrow::Status WriteTexts(const arrow::Array& cells, v1::TableColumn& column,
                         absl::string_view suffix = "") {
  ARROW_ASSIGN_OR_RAISE(const auto texts, CastTo<arrow::LargeStringArray>(cells));
  for (const std::optional<std::string_view> text : *texts) {
    std::string& cell = *column.add_texts();
    if (text) cell.append(*text).append(suffix.data(), suffix.size());
  }
  return arrow::Status::OK();
}

// Long integers become text, since a double might round them or be printed with an exponent.
arrow::Status WriteIntegers(const arrow::Array& cells, v1::TableColumn& column) {
  const auto is_long = [](std::optional<double> cell) { return cell && std::abs(*cell) >= 1e15; };
  const auto doubles = CastTo<arrow::DoubleArray>(cells);
  if (!doubles.ok() || std::any_of((*doubles)->begin(), (*doubles)->end(), is_long))
    return WriteTexts(cells, column);
  WriteDoubles(**doubles, column);
  return arrow::Status::OK();
}

// Converts to seconds, since the files of one folder may use different units.
void WriteDurations(const arrow::DurationArray& cells, v1::TableColumn& column) {
  constexpr std::array kUnitsInSecond = {1.0, 1e3, 1e6, 1e9};
  const double units =
      kUnitsInSecond.at(static_cast<const arrow::DurationType&>(*cells.type()).unit());
  for (const int64_t count : std::span(cells.raw_values(), cells.length()))
    column.add_numbers(static_cast<double>(count) / units);
  MarkMissingNumbers(cells, column);
}

// Arrow stores instants in UTC. Writing them in UTC needs no database of time zones.
arrow::Status WriteTimestamps(const arrow::Array& cells, v1::TableColumn& column) {
  const auto& type = static_cast<const arrow::TimestampType&>(*cells.type());
  ARROW_ASSIGN_OR_RAISE(const auto in_utc, cells.View(arrow::timestamp(type.unit())));
  return WriteTexts(*in_utc, column, type.timezone().empty() ? "" : "Z");
}

void AddBytes(std::string_view bytes, v1::TableColumn& column) {
  const absl::string_view view(bytes.data(), bytes.size());
  column.add_texts(IsUtf8(view) ? std::string(bytes) : absl::BytesToHexString(view));
}

// Older writers store text as binary, so valid UTF-8 is read as text.
arrow::Status WriteBinaries(const arrow::Array& cells, v1::TableColumn& column) {
  ARROW_ASSIGN_OR_RAISE(const auto binaries, CastTo<arrow::LargeBinaryArray>(cells));
  for (const std::optional<std::string_view> bytes : *binaries)
    AddBytes(bytes.value_or(""), column);
  return arrow::Status::OK();
}

// Writes Arrow's own description of values that have no plain text, such as a list inside a list.
arrow::Status WriteDescriptions(const arrow::Array& cells, v1::TableColumn& column) {
  // The description starts with the type, which Parquet and IPC spell differently.
  const std::string type = cells.type()->ToString();
  for (int64_t i = 0; i < cells.length(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto cell, cells.GetScalar(i));
    const std::string text = cell->is_valid ? cell->ToString() : "";
    AddBytes(std::string_view(text).substr(text.starts_with(type) ? type.size() : 0), column);
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Status WriteCells(const arrow::Array& cells, v1::TableColumn& column) {
  const arrow::Type::type type = cells.type_id();
  if (cells.length() > std::numeric_limits<int>::max())
    return arrow::Status::CapacityError("its lists are too long");
  if (type == arrow::Type::DOUBLE) {
    WriteDoubles(static_cast<const arrow::DoubleArray&>(cells), column);
    return arrow::Status::OK();
  }
  if (type == arrow::Type::FLOAT) {
    WriteFloats(static_cast<const arrow::FloatArray&>(cells), column);
    return arrow::Status::OK();
  }
  if (type == arrow::Type::DURATION) {
    WriteDurations(static_cast<const arrow::DurationArray&>(cells), column);
    return arrow::Status::OK();
  }
  if (arrow::is_integer(type)) return WriteIntegers(cells, column);
  if (type == arrow::Type::TIMESTAMP) return WriteTimestamps(cells, column);
  if (arrow::is_base_binary_like(type) || arrow::is_binary_view_like(type) ||
      type == arrow::Type::FIXED_SIZE_BINARY) {
    column.set_is_text(true);
    return WriteBinaries(cells, column);
  }
  return arrow::compute::CanCast(*cells.type(), *arrow::large_utf8())
             ? WriteTexts(cells, column)
             : WriteDescriptions(cells, column);
}

}  // namespace emfold
