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

// `sign` is 1 for the greatest, and -1 for the least.
bool IsFurther(const v1::Cell& cell, const v1::Cell& other, double sign) {
  if (cell.row() == 0 || other.row() == 0) return cell.row() != 0;
  const double lead = sign * (ParseNumber(cell.text()) - ParseNumber(other.text()));
  return lead > 0 || (lead == 0 && cell.row() < other.row());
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

Schema::Schema(SchemaInfo info)
    : info_(std::move(info)), list_of_column_(size(), -1), steps_(rows()) {
  absl::flat_hash_map<std::string, int> index_of_list;
  for (int index = 0; index < size(); ++index) {
    const v1::Column& column = (*this)[index].column();
    index_of_.try_emplace(column.name(), index);
    if (!column.has_list()) continue;
    const auto [list, is_new] = index_of_list.try_emplace(column.list(), lists_.size());
    list_of_column_[index] = list->second;
    if (!is_new) continue;
    lists_.push_back(column.list());
    steps_ += column.cells();
  }
}

std::vector<std::string> Schema::Names() const {
  std::vector<std::string> names;
  names.reserve(size());
  for (const ColumnInfo& info : info_.columns()) names.push_back(info.column().name());
  return names;
}

absl::StatusOr<int> Schema::Find(absl::string_view name) const {
  const auto found = index_of_.find(name);
  if (found == index_of_.end()) {
    for (size_t dot = name.find('.'); dot != absl::string_view::npos;
         dot = name.find('.', dot + 1)) {
      const auto outer = index_of_.find(name.substr(0, dot));
      if (outer != index_of_.end() && IsAllMissing(outer->second) &&
          options().format() == v1::ReadOptions::FORMAT_JSON_LINES)
        return outer->second;
    }
    if (size() == 1 && Names()[0].find_first_of(";\t|") != std::string::npos) {
      return BadInput("the data has only the column ", Quoted(Names()[0]),
                      "; save the file with commas between its cells");
    }
    return BadInput("the data has no column ", Quoted(name), "; ", Suggestion(name, Names()));
  }
  return found->second;
}

absl::StatusOr<int> Schema::FindNumbers(absl::string_view name, absl::string_view user) const {
  EMFOLD_ASSIGN_OR_RETURN(const int index, Find(name));
  const v1::Column& column = (*this)[index].column();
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
  if (!(*this)[index].column().has_category_count()) {
    return BadInput(
        "column ", Quoted(name), " has too many distinct values for ", user, ": the limit is ",
        kMaxCategories, ", or ", kMaxFractionalCategories,
        " that are fractions; merge the rare ones, or if they are numbers use a numeric family");
  }
  return index;
}

absl::Status Schema::CheckGrouping() const {
  for (const auto& [flag, name] : {std::pair("--group-by", options().group_by()),
                                   std::pair("--order-by", options().order_by())}) {
    if (name.empty()) continue;
    EMFOLD_RETURN_IF_ERROR(InContext(flag, Find(name).status()));
    const v1::Column& column = Column(name);
    if (column.has_list()) {
      return BadInput(flag, ": column ", Quoted(name),
                      " holds lists, each of which is a sequence already; name a column with one "
                      "value in each row");
    }
    if (column.has_first_missing()) {
      return BadInput(CellName(column.first_missing().row(), name), ": the cell is missing, but ",
                      flag,
                      " needs one in every row; fill it in, drop the row, or pass "
                      "--no-default-missing if NA is a name");
    }
  }
  if (options().order_by().empty()) return absl::OkStatus();
  const v1::Column& times = Column(options().order_by());
  if (times.has_first_text() && times.has_least()) {
    return BadInput("--order-by: column ", Quoted(times.name()), " has a date in row ",
                    times.first_text().row(), " and a number in row ", times.least().row(),
                    "; use one or the other");
  }
  return absl::OkStatus();
}

absl::Status CheckReadOptions(const v1::ReadOptions& options) {
  if (!v1::ReadOptions::Format_IsValid(options.format())) {
    return BadInput("--format ", static_cast<int>(options.format()), " is not a kind of file");
  }
  if (options.one_sequence() && !options.group_by().empty()) {
    return BadInput("--one-sequence and --group-by exclude each other; give one");
  }
  if (!options.order_by().empty() && !options.one_sequence() && options.group_by().empty()) {
    return BadInput(
        "--order-by sorts the rows of a sequence; add --group-by COL or --one-sequence");
  }
  return absl::OkStatus();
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
  if (IsEarlier(other.first_fraction(), column.first_fraction())) {
    *column.mutable_first_fraction() = other.first_fraction();
  }
  if (IsFurther(other.least(), column.least(), -1)) *column.mutable_least() = other.least();
  if (IsFurther(other.greatest(), column.greatest(), 1))
    *column.mutable_greatest() = other.greatest();
  column.set_cells(column.cells() + other.cells());
  into.set_has_spellings(into.has_spellings() || from.has_spellings());
  into.set_has_strings(into.has_strings() || from.has_strings());
  MergeLabels(from, into);
}

std::string CellName(int64_t row, absl::string_view column) {
  return absl::StrCat("row ", row, ", column ", Quoted(column));
}

}  // namespace emfold
