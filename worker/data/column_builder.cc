#include "worker/data/column_builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/data/schema.h"

namespace emfold {
namespace {

constexpr size_t kExampleBytes = 80;

// Unlike clear(), gives the memory back.
template <typename Container>
void Release(Container& container) {
  Container().swap(container);
}

}  // namespace

// Text, and digits that serve as a name: too many for a double, with a leading zero, or
// hexadecimal.
bool ColumnBuilder::NeedsSpelling(absl::string_view cell, double number) const {
  constexpr size_t kExactDigits = 15;
  if (holds_ids_ || !std::isfinite(number)) return true;
  if (IsFractional(number)) return false;
  absl::ConsumePrefix(&cell, "-");
  return std::ranges::all_of(cell, absl::ascii_isxdigit) &&
         (cell.size() > kExactDigits || (cell.size() > 1 && cell[0] == '0') ||
          !std::ranges::all_of(cell, absl::ascii_isdigit));
}

ColumnBuilder::ColumnBuilder(const v1::Column& column, const v1::ReadOptions& options)
    : holds_ids_(!column.name().empty() && column.name() == options.group_by()),
      holds_times_(!column.name().empty() && column.name() == options.order_by()) {
  column_.set_name(column.name());
  if (column.has_list()) column_.set_list(column.list());
  column_.set_type(v1::Column::TYPE_NUMBER);
}

absl::Status ColumnBuilder::Add(absl::string_view cell, const v1::ReadOptions& options) {
  if (IsMissing(cell, options)) {
    AddMissing();
    return absl::OkStatus();
  }
  const double number = ParseNumber(cell);
  encoded_.numbers.push_back(number);
  if (!std::isnan(number)) {
    NoteNumber(cell, number);
  } else if (!IsUtf8(cell)) {
    return BadInput("column ", Quoted(column_.name()), " holds ", Quoted(cell),
                    ", which is not UTF-8; save the file as UTF-8");
  } else if (holds_times_ && !ParseInstant(cell)) {
    return BadInput("--order-by cannot sort ", Quoted(cell), " in column ", Quoted(column_.name()),
                    "; use numbers, or times such as 2024-01-31 or 2024-01-31T09:30:00Z, or leave "
                    "it out to keep the file's order");
  } else if (!column_.has_first_text()) {
    Locate(cell, *column_.mutable_first_text());
    column_.set_type(v1::Column::TYPE_TEXT);
  }
  if (keeps_labels_) {
    AddLabel(cell, number);
  } else if (NeedsSpelling(cell, number)) {
    has_spellings_ = true;
    encoded_.spellings.PadTo(cells() - 1);
    encoded_.spellings.Add(cell);
  }
  return absl::OkStatus();
}

void ColumnBuilder::PadTo(int64_t count) {
  while (cells() < count) AddMissing();
}

void ColumnBuilder::AddMissing() {
  encoded_.numbers.push_back(std::numeric_limits<double>::quiet_NaN());
  if (keeps_labels_) encoded_.codes.push_back(kMissingCode);
  if (!column_.has_first_missing()) Locate("", *column_.mutable_first_missing());
  column_.set_missing_cells(column_.missing_cells() + 1);
}

void ColumnBuilder::NoteNumber(absl::string_view cell, double number) {
  if (std::isinf(number)) {
    if (!column_.has_first_infinite()) Locate(cell, *column_.mutable_first_infinite());
    return;
  }
  if (number < least_.value) least_ = {.value = number, .cell = cells()};
  if (number > greatest_.value) greatest_ = {.value = number, .cell = cells()};
  if (!column_.has_first_fraction() && IsFractional(number)) {
    Locate(FormatNumber(number), *column_.mutable_first_fraction());
  }
}

void ColumnBuilder::AddLabel(absl::string_view cell, double number) {
  const auto [entry, is_new] = code_of_.try_emplace(cell, code_of_.size() + 1);
  encoded_.codes.push_back(entry->second);
  if (!is_new) return;
  has_spellings_ = has_spellings_ || NeedsSpelling(cell, number);
  if (IsFractional(number)) ++fractional_labels_;
  if (code_of_.size() > kMaxCategories || fractional_labels_ > kMaxFractionalCategories)
    DropLabels();
}

void ColumnBuilder::DropLabels() {
  if (has_spellings_) {
    std::vector<absl::string_view> spelling_of(code_of_.size() + 1);
    for (const auto& [label, code] : code_of_) {
      if (NeedsSpelling(label, ParseNumber(label))) spelling_of[code] = label;
    }
    for (const uint32_t code : encoded_.codes) encoded_.spellings.Add(spelling_of[code]);
  }
  keeps_labels_ = false;
  Release(code_of_);
  Release(encoded_.codes);
}

void ColumnBuilder::Locate(absl::string_view cell, v1::Cell& place) const {
  cell = cell.substr(0, kExampleBytes);
  while (!IsUtf8(cell)) cell.remove_suffix(1);  // The cut split a character.
  place.set_row(cells());
  place.set_text(std::string(cell));
}

ColumnInfo ColumnBuilder::Describe(absl::FunctionRef<int64_t(int64_t)> row_of) const {
  ColumnInfo info;
  info.set_has_spellings(has_spellings_);
  info.set_has_strings(has_strings_);
  v1::Column& column = *info.mutable_column() = column_;
  column.set_cells(cells());
  const auto renumber = [&](v1::Cell& cell) { cell.set_row(row_of(cell.row() - 1) + 1); };
  if (column.has_first_text()) renumber(*column.mutable_first_text());
  if (column.has_first_infinite()) renumber(*column.mutable_first_infinite());
  if (column.has_first_missing()) renumber(*column.mutable_first_missing());
  if (column.has_first_fraction()) renumber(*column.mutable_first_fraction());
  const auto describe = [&](const Extreme& extreme, v1::Cell& cell) {
    cell.set_row(row_of(extreme.cell - 1) + 1);
    cell.set_text(FormatNumber(extreme.value));
  };
  if (least_.cell > 0) {
    describe(least_, *column.mutable_least());
    describe(greatest_, *column.mutable_greatest());
  }
  if (keeps_labels_) {
    for (const auto& [label, code] : code_of_) info.add_labels(label);
    std::sort(info.mutable_labels()->begin(), info.mutable_labels()->end());
    column.set_category_count(info.labels_size());
  }
  return info;
}

EncodedColumn ColumnBuilder::Finish(const ColumnInfo& whole) && {
  if (keeps_labels_ && !EncodedColumn::HasCodes(whole)) DropLabels();
  if (EncodedColumn::HasSpellings(whole)) encoded_.spellings.PadTo(cells());
  if (!EncodedColumn::HasNumbers(whole)) Release(encoded_.numbers);
  std::vector<uint32_t> final_code(code_of_.size() + 1, kMissingCode);
  const auto& labels = whole.labels();
  for (const auto& [label, code] : code_of_) {
    final_code[code] = std::ranges::lower_bound(labels, label) - labels.begin() + 1;
  }
  for (uint32_t& code : encoded_.codes) code = final_code[code];
  Release(code_of_);
  return std::move(encoded_);
}

}  // namespace emfold
