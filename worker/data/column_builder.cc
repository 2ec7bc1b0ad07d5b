#include "worker/data/column_builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/data/cell_text.h"

namespace emfold {
namespace {

constexpr size_t kExampleBytes = 80;

// Unlike clear(), gives the memory back.
template <typename Container>
void Release(Container& container) {
  Container().swap(container);
}

}  // namespace

ColumnBuilder::ColumnBuilder(const std::string& name) {
  column_.set_name(name);
  column_.set_type(v1::Column::TYPE_NUMBER);
}

absl::Status ColumnBuilder::Add(absl::string_view cell, const v1::ReadOptions& options) {
  ++rows_;
  if (IsMissing(cell, options)) {
    AddMissing();
    return absl::OkStatus();
  }
  const double number = ParseNumber(cell);
  if (std::isnan(number)) {
    if (!IsUtf8(cell)) {
      return BadInput("column ", Quoted(column_.name()), " holds ", Quoted(cell),
                      ", which is not UTF-8; save the file as UTF-8");
    }
    if (!column_.has_first_text()) {
      Locate(cell, *column_.mutable_first_text());
      column_.set_type(v1::Column::TYPE_TEXT);
      Release(encoded_.numbers);
    }
  } else if (std::isinf(number) && !column_.has_first_infinite()) {
    Locate(cell, *column_.mutable_first_infinite());
  }
  if (!column_.has_first_text()) encoded_.numbers.push_back(number);
  if (keeps_labels_) AddLabel(cell, number);
  return absl::OkStatus();
}

void ColumnBuilder::AddMissing() {
  if (!column_.has_first_missing()) Locate("", *column_.mutable_first_missing());
  column_.set_missing_cells(column_.missing_cells() + 1);
  if (!column_.has_first_text()) {
    encoded_.numbers.push_back(std::numeric_limits<double>::quiet_NaN());
  }
  if (keeps_labels_) encoded_.codes.push_back(kMissingCode);
}

void ColumnBuilder::AddLabel(absl::string_view cell, double number) {
  const auto [entry, is_new] = code_of_.try_emplace(cell, code_of_.size() + 1);
  encoded_.codes.push_back(entry->second);
  if (!is_new) return;
  if (IsFractional(number)) ++fractional_labels_;
  if (code_of_.size() > kMaxCategories || fractional_labels_ > kMaxFractionalCategories) {
    keeps_labels_ = false;
    Release(code_of_);
    Release(encoded_.codes);
  }
}

void ColumnBuilder::Locate(absl::string_view cell, v1::Cell& place) const {
  cell = cell.substr(0, kExampleBytes);
  while (!IsUtf8(cell)) cell.remove_suffix(1);  // The cut split a character.
  place.set_row(rows_);
  place.set_text(std::string(cell));
}

ColumnInfo ColumnBuilder::Describe(absl::FunctionRef<int64_t(int64_t)> dataset_row) const {
  ColumnInfo info;
  v1::Column& column = *info.mutable_column() = column_;
  const auto renumber = [&](v1::Cell& cell) { cell.set_row(dataset_row(cell.row() - 1) + 1); };
  if (column.has_first_text()) renumber(*column.mutable_first_text());
  if (column.has_first_infinite()) renumber(*column.mutable_first_infinite());
  if (column.has_first_missing()) renumber(*column.mutable_first_missing());
  if (keeps_labels_) {
    for (const auto& [label, code] : code_of_) info.add_labels(label);
    std::sort(info.mutable_labels()->begin(), info.mutable_labels()->end());
    column.set_category_count(info.labels_size());
  }
  return info;
}

EncodedColumn ColumnBuilder::Finish(const ColumnInfo& whole) && {
  if (whole.column().has_first_text()) Release(encoded_.numbers);
  if (!whole.column().has_category_count()) Release(encoded_.codes);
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
