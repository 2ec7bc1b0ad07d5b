#include "worker/data/schema.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/match.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/suggestion.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"

namespace emfold {
namespace {

// An absent cell has row 0.
bool IsEarlier(const v1::Cell& cell, const v1::Cell& other) {
  return cell.row() != 0 && (other.row() == 0 || cell.row() < other.row());
}

// Whether `cell` is the more extreme. `sign` is 1 for the maximum, and -1 for the minimum.
bool IsMoreExtreme(const v1::Cell& cell, const v1::Cell& other, double sign) {
  if (cell.row() == 0 || other.row() == 0) return cell.row() != 0;
  const double lead = sign * (ParseNumber(cell.text()) - ParseNumber(other.text()));
  return lead > 0 || (lead == 0 && cell.row() < other.row());
}

void MergeLabels(const ColumnInfo& from, ColumnInfo& into) {
  ColumnInfo own;
  own.mutable_labels()->Swap(into.mutable_labels());
  own.mutable_label_counts()->Swap(into.mutable_label_counts());
  const bool both_have = from.column().has_category_count() && into.column().has_category_count();
  into.mutable_column()->clear_category_count();
  if (!both_have) return;

  const auto& labels = *into.mutable_labels();
  std::ranges::set_union(own.labels(), from.labels(),
                         google::protobuf::RepeatedFieldBackInserter(into.mutable_labels()));
  if (labels.size() > kMaxCategories ||
      std::ranges::count_if(labels, IsMeasurement) > kMaxFractionalCategories) {
    into.clear_labels();
    return;
  }
  into.mutable_column()->set_category_count(labels.size());
  auto& counts = *into.mutable_label_counts();
  counts.Resize(labels.size(), 0);
  for (const ColumnInfo* part : {&std::as_const(own), &from}) {
    for (int i = 0, j = 0; j < part->labels_size(); ++i) {
      if (labels[i] == part->labels(j)) counts[i] += part->label_counts(j++);
    }
  }
}

void MergeYears(const ColumnInfo& from, ColumnInfo& into) {
  for (int reading = 0; reading < from.years_size(); ++reading) {
    if (reading == into.years_size()) into.add_years();
    ColumnInfo::Years both;
    std::ranges::set_union(into.years(reading).values(), from.years(reading).values(),
                           google::protobuf::RepeatedFieldBackInserter(both.mutable_values()));
    *into.mutable_years(reading) = std::move(both);
  }
}

template <typename Map>
void MergeFirstCells(const Map& from, Map& into) {
  for (const auto& [key, cell] : from) {
    if (IsEarlier(cell, into[key])) into[key] = cell;
  }
}

}  // namespace

Schema::Schema(SchemaInfo info)
    : info_(std::move(info)), list_of_column_(size(), -1), steps_(rows()) {
  absl::flat_hash_map<std::string, int> index_of_list;
  for (int index = 0; index < size(); ++index) {
    const v1::Column& column = (*this)[index].column();
    index_of_.try_emplace(column.name(), index);
    const auto [loose, is_alone] = loose_index_of_.try_emplace(LooseName(column.name()), index);
    if (!is_alone) loose->second = -1;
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
  if (const auto exact = index_of_.find(name); exact != index_of_.end()) return exact->second;
  if (const auto loose = loose_index_of_.find(LooseName(name)); loose != loose_index_of_.end()) {
    if (loose->second >= 0) return loose->second;
    return BadInput("several columns differ from ", Quoted(name),
                    " only in case; write the name as the file does");
  }
  for (size_t dot = name.find('.'); dot != absl::string_view::npos; dot = name.find('.', dot + 1)) {
    const auto outer = index_of_.find(name.substr(0, dot));
    if (outer != index_of_.end() && IsAllMissing(outer->second) && IsJson(options().format()))
      return outer->second;
  }
  if (size() == 1 && absl::StrContains(Names()[0], name)) {
    return BadInput("the data has only the column ", Quoted(Names()[0]),
                    "; if that is several, say what parts them with --separator");
  }
  return BadInput("the data has no column ", Quoted(name), "; ", Suggestion(name, Names()));
}

absl::StatusOr<int> Schema::FindNumbers(absl::string_view name, absl::string_view user) const {
  EMFOLD_ASSIGN_OR_RETURN(const int index, Find(name));
  const v1::Column& column = (*this)[index].column();
  if (const std::string& doubt = (*this)[index].doubt(); !doubt.empty())
    return BadInput(CellName(column.first_text(), name), ": ", doubt);
  if (column.has_first_text() && !IsBoolean((*this)[index])) {
    return BadInput(
        CellName(column.first_text(), name), ": ", Quoted(column.first_text().text()),
        " is not a number, which ", user,
        " needs; correct the cell, declare it with --missing, or model the column "
        "with categorical",
        column.first_text().row() == 1 && column.first_text().line() > 0 && column.has_least()
            ? ". If this line is the header, pass --skip-lines"
            : "");
  }
  if (column.has_first_infinite()) {
    return BadInput(CellName(column.first_infinite(), name), ": ",
                    Quoted(column.first_infinite().text()),
                    " is infinite; correct the cell, or declare it with --missing");
  }
  return index;
}

absl::StatusOr<int> Schema::FindLabels(absl::string_view name, absl::string_view user) const {
  EMFOLD_ASSIGN_OR_RETURN(const int index, Find(name));
  if (!(*this)[index].column().has_category_count()) {
    return BadInput("column ", Quoted(name), " has too many distinct values for ", user,
                    ": the limit is ", kMaxCategories, ", or ", kMaxFractionalCategories,
                    " that are fractions, and fewer in a wide table of fractions unless the column "
                    "is --as-typed; "
                    "merge the rare ones, or if they are numbers use a numeric family");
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
      return BadInput(CellName(column.first_missing(), name), ": the cell is missing, but ", flag,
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

int64_t CountRepeatedCells(const Schema& schema, const ColumnUse& use) {
  if (use.along.empty()) return 0;
  const absl::StatusOr<int> column = schema.Find(use.column);
  const absl::StatusOr<int> list = schema.Find(use.along);
  if (!column.ok() || !list.ok() || use.level <= schema.DepthOf(*column)) return 0;
  return schema[*list].column().cells();
}

bool IsBoolean(const ColumnInfo& info) {
  return info.column().has_first_text() && !info.labels().empty() &&
         std::ranges::none_of(info.labels(), [](const std::string& label) {
           return std::isnan(ParseBoolean(label));
         });
}

const v1::Cell* FindFormatHint(const ColumnInfo& info, FormatHint format_hint) {
  const auto found = info.format_hints().find(format_hint);
  return found == info.format_hints().end() ? nullptr : &found->second;
}

void ForEachCell(ColumnInfo& info, absl::FunctionRef<void(v1::Cell&)> visit) {
  v1::Column& column = *info.mutable_column();
  if (column.has_first_text()) visit(*column.mutable_first_text());
  if (column.has_first_infinite()) visit(*column.mutable_first_infinite());
  if (column.has_first_missing()) visit(*column.mutable_first_missing());
  if (column.has_first_fraction()) visit(*column.mutable_first_fraction());
  if (column.has_least()) visit(*column.mutable_least());
  if (column.has_greatest()) visit(*column.mutable_greatest());
  for (auto& [format_hint, cell] : *info.mutable_format_hints()) visit(cell);
  for (auto& [unit, cell] : *info.mutable_units()) visit(cell);
}

void MergeColumnInfo(const ColumnInfo& from, ColumnInfo& into) {
  const v1::Column& other = from.column();
  v1::Column& column = *into.mutable_column();
  column.set_missing_cells(column.missing_cells() + other.missing_cells());
  if (IsEarlier(other.first_text(), column.first_text())) {
    *column.mutable_first_text() = other.first_text();
    column.set_type(v1::Column::TYPE_TEXT);
    into.set_doubt(from.doubt());
  }
  MergeFirstCells(from.format_hints(), *into.mutable_format_hints());
  MergeFirstCells(from.units(), *into.mutable_units());
  if (IsEarlier(other.first_infinite(), column.first_infinite())) {
    *column.mutable_first_infinite() = other.first_infinite();
  }
  if (IsEarlier(other.first_missing(), column.first_missing())) {
    *column.mutable_first_missing() = other.first_missing();
  }
  if (IsEarlier(other.first_fraction(), column.first_fraction())) {
    *column.mutable_first_fraction() = other.first_fraction();
  }
  if (IsMoreExtreme(other.least(), column.least(), -1)) *column.mutable_least() = other.least();
  if (IsMoreExtreme(other.greatest(), column.greatest(), 1))
    *column.mutable_greatest() = other.greatest();
  column.set_cells(column.cells() + other.cells());
  into.set_has_spellings(into.has_spellings() || from.has_spellings());
  into.set_has_strings(into.has_strings() || from.has_strings());
  into.set_has_originals(into.has_originals() || from.has_originals());
  into.set_has_only_thousands_points(into.has_only_thousands_points() ||
                                     from.has_only_thousands_points());
  if (from.has_unit() && into.unit().empty()) into.set_unit(from.unit());
  MergeLabels(from, into);
  MergeYears(from, into);
}

std::string CellName(int64_t row, absl::string_view column) {
  return absl::StrCat("row ", row, ", column ", Quoted(column));
}

std::string CellName(const v1::Cell& cell, absl::string_view column) {
  return absl::StrCat(cell.file().empty() ? "" : Printable(cell.file()) + ", ",
                      cell.line() == 0 ? "" : absl::StrCat("line ", cell.line(), ", "),
                      CellName(cell.row(), column));
}

}  // namespace emfold
