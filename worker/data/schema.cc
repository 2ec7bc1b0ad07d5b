#include "worker/data/schema.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "proto/support/status.h"
#include "proto/support/suggestion.h"
#include "proto/support/text.h"
#include "worker/data/cell_text.h"

namespace emfold {
namespace {

// An absent cell has row 0.
bool IsEarlier(const v1::Cell& cell, const v1::Cell& other) {
  return cell.row() != 0 && (other.row() == 0 || cell.row() < other.row());
}

void MergeLabels(const ColumnInfo& from, ColumnInfo& into) {
  std::vector<std::string> labels;
  std::ranges::set_union(into.labels(), from.labels(), std::back_inserter(labels));
  const auto fractional = std::ranges::count_if(
      labels, [](const std::string& label) { return IsFractional(ParseNumber(label)); });
  into.clear_labels();
  if (!from.column().has_category_count() || !into.column().has_category_count() ||
      labels.size() > kMaxCategories || fractional > kMaxFractionalCategories) {
    into.mutable_column()->clear_category_count();
    return;
  }
  for (std::string& label : labels) into.add_labels(std::move(label));
  into.mutable_column()->set_category_count(into.labels_size());
}

}  // namespace

Schema::Schema(int64_t rows, std::vector<ColumnInfo> columns)
    : rows_(rows), columns_(std::move(columns)) {
  for (int index = 0; index < std::ssize(columns_); ++index) {
    index_of_.try_emplace(columns_[index].column().name(), index);
  }
}

std::vector<std::string> Schema::Names() const {
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const ColumnInfo& info : columns_) names.push_back(info.column().name());
  return names;
}

absl::StatusOr<int> Schema::Find(absl::string_view name) const {
  const auto found = index_of_.find(name);
  if (found == index_of_.end()) {
    if (columns_.size() == 1 &&
        columns_[0].column().name().find_first_of(";\t|") != std::string::npos) {
      return BadInput("the data has only the column ", Quoted(columns_[0].column().name()),
                      "; save the file with commas between its cells");
    }
    return BadInput("the data has no column ", Quoted(name), "; ", Suggestion(name, Names()));
  }
  return found->second;
}

absl::StatusOr<int> Schema::FindNumbers(absl::string_view name, absl::string_view user) const {
  EMFOLD_ASSIGN_OR_RETURN(const int index, Find(name));
  const v1::Column& column = columns_[index].column();
  if (column.has_first_text()) {
    return BadInput(CellName(column.first_text().row(), name), ": ",
                    Quoted(column.first_text().text()), " is not a number, which ", user,
                    " needs; correct the cell, declare it with --missing, or model the column "
                    "with categorical");
  }
  if (column.has_first_infinite()) {
    return BadInput(CellName(column.first_infinite().row(), name), ": ",
                    Quoted(column.first_infinite().text()),
                    " is infinite; correct the cell, or declare it with --missing");
  }
  return index;
}

absl::StatusOr<int> Schema::FindLabels(absl::string_view name, absl::string_view user) const {
  EMFOLD_ASSIGN_OR_RETURN(const int index, Find(name));
  if (!columns_[index].column().has_category_count()) {
    return BadInput("column ", Quoted(name), " has too many distinct values for ", user,
                    ": the limit is ", kMaxCategories, ", or ", kMaxFractionalCategories,
                    " that are fractions; leave it out, or use a numeric family");
  }
  return index;
}

void MergeColumnInfo(const ColumnInfo& from, ColumnInfo& into) {
  const v1::Column& other = from.column();
  v1::Column& column = *into.mutable_column();
  column.set_missing_cells(column.missing_cells() + other.missing_cells());
  if (IsEarlier(other.first_text(), column.first_text())) {
    *column.mutable_first_text() = other.first_text();
    column.set_type(v1::Column::TYPE_TEXT);
  }
  if (IsEarlier(other.first_infinite(), column.first_infinite())) {
    *column.mutable_first_infinite() = other.first_infinite();
  }
  if (IsEarlier(other.first_missing(), column.first_missing())) {
    *column.mutable_first_missing() = other.first_missing();
  }
  MergeLabels(from, into);
}

std::string CellName(int64_t row, absl::string_view column) {
  return absl::StrCat("row ", row, ", column ", Quoted(column));
}

}  // namespace emfold
