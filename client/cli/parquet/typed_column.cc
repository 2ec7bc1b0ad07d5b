#include "client/cli/parquet/typed_column.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/cast.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace emfold {
namespace {

// From 2^53 on, a double skips some integers.
constexpr double kExactIntegerLimit = 0x1p53;
// A column with more distinct numbers holds measurements, so no more spellings are noted.
constexpr size_t kMaxSpellings = 100'000;

bool IsInteger(const std::string& text) {
  int64_t integer = 0;
  return absl::SimpleAtoi(text, &integer) && absl::StrCat(integer) == text;
}

// Codes such as 007 and +4712345678, and ids that a double would round, are not numbers.
bool IsNumber(const std::string& text) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || std::isnan(number) ||
      absl::StripAsciiWhitespace(text) != text)
    return false;
  const absl::string_view digits = absl::StripPrefix(absl::StripPrefix(text, "-"), "+");
  if (digits.size() > 1 && digits[0] == '0' && digits[1] != '.' && digits[1] != 'e') return false;
  return !std::ranges::all_of(digits, absl::ascii_isdigit) ||
         (text[0] != '+' && std::abs(number) < kExactIntegerLimit);
}

bool IsTrueOrFalse(const std::string& text) {
  return absl::EqualsIgnoreCase(text, "true") || absl::EqualsIgnoreCase(text, "false");
}

// The type of a column's single cells, or null if their text cannot be turned back into it.
std::shared_ptr<arrow::DataType> RestorableType(const std::shared_ptr<arrow::DataType>& type) {
  if (type == nullptr) return nullptr;
  const arrow::Type::type id = type->id();
  if (id == arrow::Type::DICTIONARY)
    return RestorableType(static_cast<const arrow::DictionaryType&>(*type).value_type());
  if (arrow::is_list(id)) return RestorableType(type->field(0)->type());
  if (id == arrow::Type::STRING_VIEW) return arrow::utf8();
  const bool is_restorable = arrow::is_numeric(id) || arrow::is_decimal(id) ||
                             arrow::is_string(id) || id == arrow::Type::BOOL ||
                             id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP;
  return is_restorable ? type : nullptr;
}

arrow::Result<std::shared_ptr<arrow::Array>> InLists(const v1::TableColumn& column,
                                                     const std::shared_ptr<arrow::Array>& cells) {
  arrow::Int32Builder offsets;
  int32_t offset = 0;
  for (const int32_t length : column.list_lengths()) {
    // A null offset stands for a missing list.
    ARROW_RETURN_NOT_OK(length < 0 ? offsets.AppendNull() : offsets.Append(offset));
    offset += std::max(length, 0);
  }
  ARROW_RETURN_NOT_OK(offsets.Append(offset));
  ARROW_ASSIGN_OR_RAISE(const auto finished, offsets.Finish());
  return arrow::ListArray::FromArrays(*finished, *cells);
}

}  // namespace

TypedColumn::TypedColumn(const Hints& hints)
    : words_are_missing_(hints.words_are_missing && !hints.is_text),
      keeps_spellings_apart_(hints.keeps_spellings_apart),
      input_type_(RestorableType(hints.input_type)),
      fits_integer_(!hints.is_text),
      fits_double_(!hints.is_text) {}

void TypedColumn::Inspect(const v1::TableColumn& column) {
  for (const double number : column.numbers()) {
    if (std::isnan(number)) continue;
    has_cells_ = true;
    fits_integer_ =
        fits_integer_ && number == std::trunc(number) && std::abs(number) < kExactIntegerLimit;
  }
  for (const std::string& text : column.texts()) InspectText(text);
  if (input_type_ != nullptr && !CellsAs(column, input_type_).ok()) input_type_ = nullptr;
}

void TypedColumn::InspectText(const std::string& text) {
  if (IsMissing(text)) return;
  has_cells_ = true;
  has_true_or_false_ = has_true_or_false_ || IsTrueOrFalse(text);
  fits_integer_ = fits_integer_ && IsInteger(text);
  fits_double_ = fits_double_ && IsNumber(text) && !(keeps_spellings_apart_ && IsRespelled(text));
  // A model fills a boolean with 0 or 1.
  fits_boolean_ = fits_boolean_ && (IsTrueOrFalse(text) || text == "0" || text == "1");
}

bool TypedColumn::IsRespelled(const std::string& text) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number)) return false;
  const auto bits = std::bit_cast<uint64_t>(number);
  if (const auto found = spellings_.find(bits); found != spellings_.end())
    return found->second != text;
  if (spellings_.size() < kMaxSpellings) spellings_.emplace(bits, text);
  return false;
}

bool TypedColumn::IsMissing(const std::string& text) const {
  return text.empty() || (words_are_missing_ && std::ranges::none_of(text, absl::ascii_isdigit) &&
                          !IsNumber(text) && !IsTrueOrFalse(text));
}

std::shared_ptr<arrow::DataType> TypedColumn::CellType() const {
  if (input_type_ != nullptr) return input_type_;
  if (fits_integer_ && has_cells_) return arrow::int64();
  if (fits_double_) return arrow::float64();
  return fits_boolean_ && has_true_or_false_ ? arrow::boolean() : arrow::utf8();
}

arrow::Result<std::shared_ptr<arrow::Array>> TypedColumn::CellsAs(
    const v1::TableColumn& column, const std::shared_ptr<arrow::DataType>& type) const {
  arrow::DoubleBuilder numbers;
  for (const double number : column.numbers())
    ARROW_RETURN_NOT_OK(std::isnan(number) ? numbers.AppendNull() : numbers.Append(number));
  arrow::StringBuilder texts;
  for (const std::string& text : column.texts())
    ARROW_RETURN_NOT_OK(IsMissing(text) ? texts.AppendNull() : texts.Append(text));
  ARROW_ASSIGN_OR_RAISE(const auto cells,
                        column.numbers().empty() ? texts.Finish() : numbers.Finish());
  return arrow::compute::Cast(*cells, type);
}

arrow::Result<std::shared_ptr<arrow::Array>> TypedColumn::Convert(
    const v1::TableColumn& column) const {
  ARROW_ASSIGN_OR_RAISE(auto cells, CellsAs(column, CellType()));
  if (column.list_lengths().empty()) return cells;
  return InLists(column, cells);
}

}  // namespace emfold
