#include "worker/input/table/notation.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/data/amounts.h"
#include "worker/data/cell_text.h"
#include "worker/data/schema.h"
#include "worker/input/table/format_hints.h"

namespace emfold {
namespace {

using Options = v1::ReadOptions;
using Mark = Options::DecimalMark;
constexpr Mark kUnknown = Options::DECIMAL_MARK_UNSPECIFIED;
constexpr Mark kPoint = Options::DECIMAL_MARK_POINT;
constexpr Mark kComma = Options::DECIMAL_MARK_COMMA;

bool Has(const ColumnInfo& info, FormatHint format_hint) {
  return FindFormatHint(info, format_hint) != nullptr;
}

bool MayBeNumbers(const ColumnInfo& info) {
  return !Has(info, FORMAT_HINT_WORD) && !Has(info, FORMAT_HINT_TIME);
}

// Whether a cell that could stand for a missing number means something else in this column.
bool IsWord(FormatHint placeholder, const ColumnInfo& info) {
  // In accounts, a dash is zero.
  if (placeholder == FORMAT_HINT_DASH && !info.units().empty()) return true;
  return placeholder != FORMAT_HINT_DOT && info.column().category_count() == 1;
}

bool MixesCases(const ColumnInfo& info) {
  std::set<std::string> folded;
  for (const std::string& label : info.labels()) folded.insert(absl::AsciiStrToLower(label));
  return std::ssize(folded) < info.labels_size();
}

void LeaveAsText(const v1::Cell& cause, ColumnInfo& info) {
  *info.mutable_column()->mutable_first_text() = cause;
  info.mutable_column()->set_type(v1::Column::TYPE_TEXT);
}

// The first cell of each currency or percent sign, in file order.
std::vector<std::pair<std::string, const v1::Cell*>> UnitsOf(const ColumnInfo& info) {
  std::vector<std::pair<std::string, const v1::Cell*>> units;
  for (const auto& [unit, cell] : info.units()) {
    if (!unit.empty()) units.emplace_back(unit, &cell);
  }
  std::ranges::sort(units, {}, [](const auto& entry) { return entry.second->row(); });
  return units;
}

// Returns a cell that is a nonzero number without a unit, or null.
const v1::Cell* BareCell(const ColumnInfo& info) {
  for (const v1::Cell* extreme : {&info.column().least(), &info.column().greatest()}) {
    if (extreme->row() > 0 && ParseNumber(extreme->text()) != 0) return extreme;
  }
  return FindFormatHint(info, FORMAT_HINT_BARE_NUMBER);
}

// Returns whether the column has at most one unit, and otherwise leaves it as text. Reports often
// put a currency on only some rows, but 0.5 beside 5% could mean either 50% or 0.5%.
bool ResolveUnit(ColumnInfo& info) {
  const auto units = UnitsOf(info);
  const v1::Cell* other = units.size() > 1 ? units[1].second : nullptr;
  if (units.size() == 1 && !IsCurrency(units[0].first)) other = BareCell(info);
  if (other == nullptr) return true;
  info.set_doubt(absl::StrCat(Quoted(other->text()), " is not in ", Quoted(units[0].first), ", as ",
                              Quoted(units[0].second->text()), " in row ", units[0].second->row(),
                              " is; write the column in one unit"));
  LeaveAsText(*other, info);
  return false;
}

// Money seldom has three decimals, so the mark in $1,200 separates thousands. Fuel is the
// exception, and costs 1,659 € or $3.459.
bool IsMoneyInThousands(const ColumnInfo& info) {
  const v1::Cell* cell = FindFormatHint(info, FORMAT_HINT_DOUBTFUL_COMMA);
  const auto units = UnitsOf(info);
  return cell != nullptr && !units.empty() && IsCurrency(units[0].first) &&
         !cell->text().ends_with("€");
}

bool MayHaveThousandsPoints(const ColumnInfo& info) {
  const auto units = UnitsOf(info);
  return !units.empty() && IsCurrency(units[0].first) &&
         !IsListed(units[0].first, "$ US$ USD £ GBP");
}

// Decides the notation of each column, using the other columns where its own cells are ambiguous.
class NotationResolver {
 public:
  NotationResolver(const std::set<char>& separators, const SchemaInfo& schema,
                   const std::set<int>& as_typed)
      : has_semicolons_(separators.contains(';')),
        has_one_column_(schema.columns_size() == 1),
        files_differ_(separators.size() > 1),
        has_placeholders_(!schema.options().no_default_missing() &&
                          !schema.rules().reads_symbols_as_words()),
        options_(schema.options()) {
    bool has_point = false;
    bool has_comma = false;
    for (int j = 0; j < schema.columns_size(); ++j) {
      if (as_typed.contains(j) || !MayBeNumbers(schema.columns(j))) continue;
      has_point = has_point || Has(schema.columns(j), FORMAT_HINT_DECIMAL_POINT);
      has_comma = has_comma || Has(schema.columns(j), FORMAT_HINT_DECIMAL_COMMA);
    }
    if (has_point != has_comma && !files_differ_) mark_of_file_ = has_point ? kPoint : kComma;
  }

  std::optional<Respelling::Kind> Resolve(ColumnInfo& info) {
    if (!MayBeNumbers(info)) return ResolveWords(info);
    for (const FormatHint format_hint :
         {FORMAT_HINT_NONE, FORMAT_HINT_DOT, FORMAT_HINT_QUESTION_MARK, FORMAT_HINT_DASH}) {
      if (Has(info, format_hint) && (IsWord(format_hint, info) || options_.no_default_missing())) {
        LeaveAsText(*FindFormatHint(info, format_hint), info);
        return std::nullopt;
      }
    }
    const Mark mark = ResolveUnit(info) ? MarkOf(info) : kUnknown;
    if (!info.doubt().empty())
      doubts_.push_back(absl::StrCat(CellName(info.column().first_text(), info.column().name()),
                                     ": ", info.doubt()));
    const bool is_plain = !info.column().has_first_text() &&
                          !Has(info, FORMAT_HINT_DOUBTFUL_CODE) &&
                          (mark == kPoint || !Has(info, FORMAT_HINT_DOUBTFUL_POINT));
    if (mark == kUnknown || is_plain) return std::nullopt;
    AddNotes(info, mark);
    return mark == kComma ? Respelling::FROM_DECIMAL_COMMA : Respelling::FROM_DECIMAL_POINT;
  }

  std::vector<std::string> Notes() const {
    std::vector<std::string> notes;
    notes.reserve(columns_with_.size() + doubts_.size());
    for (const auto& [what, columns] : columns_with_)
      notes.push_back(
          absl::StrCat(what.first, " in ", QuotedList(columns), " (", what.second, ")"));
    notes.insert(notes.end(), doubts_.begin(), doubts_.end());
    return notes;
  }

 private:
  std::optional<Respelling::Kind> ResolveWords(ColumnInfo& info) {
    // In a column of numbers such as 1,5 an error should point to the word, and not to a number.
    if (const v1::Cell* word = FindFormatHint(info, FORMAT_HINT_WORD); word != nullptr)
      LeaveAsText(*word, info);
    ColumnInfo words;
    *words.mutable_column() = info.column();
    for (const std::string& label : info.labels()) {
      if (has_placeholders_ && IsPlaceholder(label)) continue;
      if (std::isnan(ParseBoolean(label))) return std::nullopt;
      words.add_labels(label);
    }
    if (!IsBoolean(words)) return std::nullopt;
    const bool has_gaps = words.labels_size() < info.labels_size();
    if (has_gaps)
      columns_with_[{"None or a point for a missing boolean", "--as-typed"}].push_back(
          info.column().name());
    if (!MixesCases(words))
      return has_gaps ? std::optional(Respelling::TO_SAME_CASE) : std::nullopt;
    columns_with_[{"booleans in mixed case, read in lower case,", "--as-typed"}].push_back(
        info.column().name());
    return Respelling::TO_LOWER_CASE;
  }

  // Returns the column's decimal mark, or kUnknown if the column must stay text.
  Mark MarkOf(ColumnInfo& info) const {
    const v1::Cell* point = FindFormatHint(info, FORMAT_HINT_DECIMAL_POINT);
    const v1::Cell* comma = FindFormatHint(info, FORMAT_HINT_DECIMAL_COMMA);
    if (comma != nullptr && (point != nullptr || options_.decimal_mark() == kPoint)) {
      LeaveAsText(*comma, info);
      if (point != nullptr) {
        info.set_doubt(absl::StrCat(Quoted(comma->text()), " needs a decimal comma, but ",
                                    Quoted(point->text()), " in row ", point->row(),
                                    " needs a decimal point; write the column in one way"));
      }
      return kUnknown;
    }
    const bool is_proven = point != nullptr || comma != nullptr;
    const v1::Cell* doubtful =
        is_proven ? ContraryCell(info, point != nullptr) : AmbiguousCell(info);
    if (doubtful == nullptr || options_.decimal_mark() != kUnknown) {
      if (is_proven) return point != nullptr ? kPoint : kComma;
      if (options_.decimal_mark() != kUnknown) return options_.decimal_mark();
      return mark_of_file_ == kComma ? kComma : kPoint;
    }
    LeaveAsText(*doubtful, info);
    const std::string digits =
        Amount::Parse(doubtful->text()).value_or(Amount{.number = doubtful->text()}).number;
    info.set_doubt(absl::StrCat(Quoted(doubtful->text()), " could be ", PlainNumber(digits, '.'),
                                " or ", PlainNumber(digits, ','),
                                "; say which with --decimal point or --decimal comma"));
    return kUnknown;
  }

  // Returns a cell that may use the other mark, if the load's files have different separators. One
  // file's notation says little about a file that was saved in another way.
  const v1::Cell* ContraryCell(const ColumnInfo& info, bool proves_point) const {
    if (!files_differ_ || !has_semicolons_) return nullptr;
    return FindFormatHint(info,
                          proves_point ? FORMAT_HINT_DOUBTFUL_COMMA : FORMAT_HINT_DOUBTFUL_POINT);
  }

  // Returns an ambiguous cell that the other columns do not resolve, or null. Semicolons hint at
  // decimal commas. Without them, another column's 1,2 may be a list of two answers, which is too
  // little evidence to read 1.234 as thousands.
  const v1::Cell* AmbiguousCell(const ColumnInfo& info) const {
    if (mark_of_file_ == kUnknown && (!has_semicolons_ || has_one_column_) &&
        IsMoneyInThousands(info))
      return FindFormatHint(info, FORMAT_HINT_DOUBTFUL_POINT);
    if (mark_of_file_ == kUnknown && Has(info, FORMAT_HINT_DOUBTFUL_COMMA))
      return FindFormatHint(info, FORMAT_HINT_DOUBTFUL_COMMA);
    if (mark_of_file_ == kUnknown && MayHaveThousandsPoints(info))
      return FindFormatHint(info, FORMAT_HINT_DOUBTFUL_POINT);
    return mark_of_file_ == (has_semicolons_ ? kUnknown : kComma)
               ? FindFormatHint(info, FORMAT_HINT_DOUBTFUL_POINT)
               : nullptr;
  }

  void AddNotes(const ColumnInfo& info, Mark mark) {
    const std::string& name = info.column().name();
    if (Has(info, FORMAT_HINT_NONE))
      columns_with_[{"None for a missing number", "--as-typed"}].push_back(name);
    if (Has(info, FORMAT_HINT_DOT))
      columns_with_[{"a point for a missing number", "--as-typed"}].push_back(name);
    if (Has(info, FORMAT_HINT_QUESTION_MARK))
      columns_with_[{"a question mark for a missing number", "--as-typed"}].push_back(name);
    if (Has(info, FORMAT_HINT_DASH))
      columns_with_[{"a dash for a missing number", "--as-typed"}].push_back(name);
    if (!info.units().empty()) {
      const auto units = UnitsOf(info);
      const std::string what = units.empty() ? "an accountant's minus" : Quoted(units[0].first);
      columns_with_[{"numbers with " + what, "--as-typed"}].push_back(name);
    }
    const std::string& first = info.column().first_text().text();
    const bool has_plain_digits =
        mark == kPoint &&
        (first.empty() || IsPlaceholder(first) || IsMarkOfNoNumber(first) || !info.units().empty());
    if (options_.decimal_mark() == mark || has_plain_digits) return;
    const char* const what =
        mark == kComma &&
                (Has(info, FORMAT_HINT_DECIMAL_COMMA) || Has(info, FORMAT_HINT_DOUBTFUL_COMMA))
            ? "numbers with a decimal comma"
            : "numbers with separators of thousands, spaces or typographic signs";
    columns_with_[{what, "--decimal, --as-typed"}].push_back(name);
  }

  bool has_semicolons_;
  // The separator of a single column is arbitrary, and so is no evidence.
  bool has_one_column_;
  bool files_differ_;
  // Whether None and "." count as missing among booleans.
  bool has_placeholders_;
  const Options& options_;
  Mark mark_of_file_ = kUnknown;
  // The names of columns, keyed by what was detected in them and by the flags that override it.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> columns_with_;
  std::vector<std::string> doubts_;
};

absl::StatusOr<std::set<int>> ColumnsAsTyped(const Schema& schema) {
  std::set<int> columns;
  for (const std::string& name : schema.options().as_typed()) {
    const absl::StatusOr<int> column = schema.Find(name);
    EMFOLD_RETURN_IF_ERROR(InContext("--as-typed", column.status()));
    columns.insert(*column);
  }
  if (!schema.options().group_by().empty())
    columns.insert(schema.Find(schema.options().group_by()).value_or(-1));
  return columns;
}

}  // namespace

absl::StatusOr<Notation> ResolveNotation(const std::set<char>& separators, SchemaInfo& schema) {
  EMFOLD_ASSIGN_OR_RETURN(const std::set<int> as_typed, ColumnsAsTyped(Schema(schema)));
  NotationResolver resolver(separators, schema, as_typed);
  Notation notation;
  for (int j = 0; j < schema.columns_size(); ++j) {
    if (as_typed.contains(j)) continue;
    ColumnInfo& info = *schema.mutable_columns(j);
    const std::optional<Respelling::Kind> kind = resolver.Resolve(info);
    if (!kind) continue;
    Respelling& respelling = notation.respellings[j];
    respelling.set_kind(*kind);
    respelling.set_keeps_labels(info.column().has_category_count());
    respelling.set_has_amounts(MayBeNumbers(info) && !info.units().empty());
    if (respelling.has_amounts())
      info.set_unit(UnitsOf(info).empty() ? "" : UnitsOf(info)[0].first);
    info.set_has_only_thousands_points(*kind == Respelling::FROM_DECIMAL_COMMA &&
                                       Has(info, FORMAT_HINT_DOUBTFUL_POINT) &&
                                       !Has(info, FORMAT_HINT_DECIMAL_COMMA));
  }
  notation.notes = resolver.Notes();
  return notation;
}

void AdoptRespelled(ColumnInfo respelled, ColumnInfo& info) {
  if (info.has_unit()) respelled.set_unit(info.unit());
  respelled.set_has_only_thousands_points(info.has_only_thousands_points());
  info = std::move(respelled);
}

}  // namespace emfold
