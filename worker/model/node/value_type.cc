#include "worker/model/node/value_type.h"

#include <cmath>

#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/node/family.h"

namespace emfold {
namespace {

using Shape = ValueType::Shape;

std::optional<ScalarValue> ReadCount(absl::string_view text) {
  const int count = CountOf(text);
  if (count == 0) return std::nullopt;
  return static_cast<double>(count);
}

// The limits leave room to multiply or divide a cell by the number.
std::optional<ScalarValue> ReadPositiveNumber(absl::string_view text) {
  const double number = ParseNumber(text);
  if (number >= 1e-100 && number <= 1e100) return number;
  return std::nullopt;
}

std::optional<ScalarValue> ReadNumber(absl::string_view text) {
  const double number = ParseNumber(text);
  if (std::isfinite(number)) return number;
  return std::nullopt;
}

std::optional<ScalarValue> ReadBoolean(absl::string_view text) {
  if (text != "true" && text != "false") return std::nullopt;
  return text == "true";
}

std::optional<ScalarValue> ReadName(absl::string_view text) { return std::string(text); }

std::optional<ScalarValue> ReadColumn(absl::string_view text) {
  return text.empty() ? std::nullopt : ReadName(text);
}

std::optional<ScalarValue> ReadCountOrColumn(absl::string_view text) {
  return std::isnan(ParseNumber(text)) ? ReadColumn(text) : ReadCount(text);
}

}  // namespace

std::string ToText(const ScalarValue& value) {
  if (const auto* number = std::get_if<double>(&value)) return FormatNumber(*number);
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean ? "true" : "false";
  return std::get<std::string>(value);
}

namespace value_types {

constexpr ValueType kCount = {.shape = Shape::kScalar,
                              .read = ReadCount,
                              .description = "a whole number from 1 up",
                              .python_type = "int"};
constexpr ValueType kCountOrColumn = {.shape = Shape::kScalar,
                                      .read = ReadCountOrColumn,
                                      .description = "a whole number from 1 up, or a column",
                                      .python_type = "int | Column"};
constexpr ValueType kColumn = {.shape = Shape::kScalar,
                               .read = ReadColumn,
                               .description = "a column",
                               .python_type = "Column"};
constexpr ValueType kNumber = {
    .shape = Shape::kScalar, .read = ReadNumber, .description = "a number", .python_type = "float"};
constexpr ValueType kPositiveNumber = {.shape = Shape::kScalar,
                                       .read = ReadPositiveNumber,
                                       .description = "a number above 0",
                                       .python_type = "float"};
constexpr ValueType kBoolean = {.shape = Shape::kScalar,
                                .read = ReadBoolean,
                                .description = "true or false",
                                .python_type = "bool"};
constexpr ValueType kWord = {
    .shape = Shape::kScalar, .read = ReadName, .description = "a name", .python_type = "str"};
constexpr ValueType kName = {
    .shape = Shape::kScalar, .read = ReadName, .description = "a name", .python_type = "Label"};
constexpr ValueType kLabels = {
    .shape = Shape::kList, .read = ReadName, .description = "a name", .python_type = "Labels"};
constexpr ValueType kParameterNames = {
    .shape = Shape::kList, .read = ReadName, .description = "a name", .python_type = "Names"};
constexpr ValueType kAmount = {.shape = Shape::kArray, .python_type = "Numbers"};
constexpr ValueType kParameterValue = {.shape = Shape::kArray, .python_type = "Numbers"};
constexpr ValueType kModel = {.shape = Shape::kModel, .python_type = "Spec | str"};
constexpr ValueType kPredictors = {.shape = Shape::kPredictors, .python_type = "Columns"};

}  // namespace value_types
}  // namespace emfold
