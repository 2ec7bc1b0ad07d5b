#include "client/cli/output/row_text.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/cli/output/json.h"
#include "proto/cpp/api/job_state.h"
#include "proto/cpp/support/number_text.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

// Whether a spreadsheet would run this text. A signed number is not a formula, however its digits
// are grouped, and neither is a sign alone.
bool IsFormula(const std::string& text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace(text);
  double number = 0;
  if (trimmed.size() < 2 || absl::SimpleAtod(trimmed, &number)) return false;
  const std::string digits = absl::StrReplaceAll(trimmed.substr(1), {{"€", ""}, {"£", ""}});
  if (absl::StrContains("+-", text[0]) &&
      digits.find_first_not_of("0123456789,. '%$") == std::string::npos)
    return false;
  return absl::StrContains("=+-@", trimmed[0]) || absl::StrContains("\t\r", text[0]);
}

// Returns "" for a missing cell.
std::string TextOf(const v1::TableColumn& column, int cell) {
  if (!column.texts().empty()) return column.texts(cell);
  return std::isnan(column.numbers(cell)) ? "" : FormatNumber(column.numbers(cell));
}

// Appends each number and a comma.
void AppendCells(std::span<const double> numbers, std::string& csv) {
  const size_t start = csv.size();
  csv.resize(start + (numbers.size() * (kMaxCharsOfNumber + 1)));
  char* end = &csv[start];
  for (const double number : numbers) {
    end = WriteNumber(number, end);
    *end++ = ',';
  }
  csv.resize(end - csv.data());
}

// A number or a boolean that is valid JSON keeps its spelling, and gets no quotes.
std::string JsonCell(const v1::TableColumn& column, int cell) {
  const std::string text = TextOf(column, cell);
  if (text.empty()) return "null";
  if (column.is_text()) return Json(text).dump();
  const bool may_be_number =
      (text[0] == '-' || absl::ascii_isdigit(text[0])) && absl::ascii_isdigit(text.back());
  return text == "true" || text == "false" || (may_be_number && Json::accept(text))
             ? text
             : Json(text).dump();
}

// Formats one row of a column, and advances `next` past the row's cells.
std::string JsonValue(const v1::TableColumn& column, int row, int& next) {
  if (column.list_lengths().empty()) return JsonCell(column, next++);
  if (column.list_lengths(row) < 0) return "null";
  std::string list = "[";
  for (int item = 0; item < column.list_lengths(row); ++item)
    absl::StrAppend(&list, item > 0 ? "," : "", JsonCell(column, next++));
  return list + "]";
}

}  // namespace

int RowsOf(const v1::Table& table) {
  const v1::TableColumn& first = table.columns(0);
  return first.list_lengths().empty() ? first.numbers_size() + first.texts_size()
                                      : first.list_lengths_size();
}

std::string CsvWriter::Cell(const std::string& text) {
  if (!is_raw_ && IsFormula(text)) {
    if (first_formula_.empty()) first_formula_ = text;
    return Cell("'" + text);
  }
  // Some spreadsheets also split cells at semicolons and tabs.
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos &&
      absl::StripAsciiWhitespace(text) == text)
    return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::vector<const v1::TableColumn*> KeptColumns(const v1::ScoredRows& rows) {
  std::vector<const v1::TableColumn*> columns;
  for (const v1::TableColumn& kept : rows.kept().columns()) {
    if (kept.name() != rows.id_column()) columns.push_back(&kept);
  }
  return columns;
}

std::string LabelOf(const v1::ScoredRows& rows, int row) {
  const int component = rows.component(row);
  return component >= 0 && component < rows.labels_size() ? rows.labels(component) : "";
}

std::vector<std::string> ScoreColumns(const v1::ScoredRows& rows) {
  const bool has_states = rows.of_steps() && !rows.components_of_sequences();
  std::vector<std::string> names = {"log_density", has_states ? "state" : "component"};
  if (!rows.labels().empty()) names.emplace_back("label");
  for (int k = 0; k < rows.components(); ++k) names.push_back(absl::StrCat("p_", k));
  names.emplace_back("status");
  int leading = 0;
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::count(names, name) > 0;
  };
  if (!rows.id_column().empty())
    names.insert(names.begin() + leading++, is_taken(rows.id_column()) ? "id" : rows.id_column());
  for (const v1::TableColumn* kept : KeptColumns(rows)) {
    std::string name = kept->name();
    while (is_taken(name)) name += '_';
    names.insert(names.begin() + leading++, name);
  }
  return names;
}

std::string CsvWriter::Scores(const v1::ScoredRows& rows) {
  std::string csv;
  if (rows.offset() == 0) {
    for (const std::string& name : ScoreColumns(rows)) absl::StrAppend(&csv, Cell(name), ",");
    csv.back() = '\n';
  }
  const std::vector<const v1::TableColumn*> kept_columns = KeptColumns(rows);
  const std::span<const double> posteriors(rows.posteriors().data(), rows.posteriors_size());
  const auto components = static_cast<size_t>(rows.components());
  csv.reserve((posteriors.size() + (size_t{2} * rows.log_density_size())) * kMaxCharsOfNumber);
  const std::string usual = NameOf(v1::ScoredRows::STATUS_OK);
  for (int i = 0; i < rows.log_density_size(); ++i) {
    if (!rows.id_column().empty()) absl::StrAppend(&csv, Cell(rows.ids(i)), ",");
    for (const v1::TableColumn* kept : kept_columns)
      absl::StrAppend(&csv, Cell(TextOf(*kept, i)), ",");
    // An impossible row belongs to no component.
    const int component = rows.component(i);
    const bool possible = component >= 0;
    AppendCells({&rows.log_density().Get(i), 1}, csv);
    absl::StrAppend(&csv, possible ? absl::StrCat(component) : "", ",");
    if (!rows.labels().empty()) absl::StrAppend(&csv, Cell(LabelOf(rows, i)), ",");
    if (possible) {
      AppendCells(posteriors.subspan(i * components, components), csv);
    } else {
      csv.append(components, ',');
    }
    absl::StrAppend(
        &csv, rows.status(i) == v1::ScoredRows::STATUS_OK ? usual : NameOf(rows.status(i)), "\n");
  }
  return csv;
}

std::string CsvWriter::Table(const v1::Table& table, bool with_header) {
  std::string csv;
  const auto add_line = [&](auto text_of) {
    for (const v1::TableColumn& column : table.columns()) {
      const std::string text = text_of(column);
      // Alone on its line, an empty cell would be a blank line, which readers drop.
      absl::StrAppend(&csv, text.empty() && table.columns_size() == 1 ? "\"\"" : Cell(text), ",");
    }
    csv.back() = '\n';
  };
  if (with_header) add_line([](const v1::TableColumn& column) { return column.name(); });
  for (int i = 0; i < RowsOf(table); ++i)
    add_line([i](const v1::TableColumn& column) { return TextOf(column, i); });
  return csv;
}

std::string TableAsJsonLines(const v1::Table& table) {
  std::vector<std::string> keys;
  for (const v1::TableColumn& column : table.columns()) keys.push_back(Json(column.name()).dump());
  std::vector<int> next_cell(keys.size());
  std::string text;
  for (int row = 0; row < RowsOf(table); ++row) {
    for (int j = 0; j < table.columns_size(); ++j) {
      absl::StrAppend(&text, j == 0 ? "{" : ",", keys[j], ":",
                      JsonValue(table.columns(j), row, next_cell[j]));
    }
    text += "}\n";
  }
  return text;
}

}  // namespace emfold
