#include "worker/input/csv/csv_sample.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "worker/data/amounts.h"
#include "worker/data/cell_text.h"
#include "worker/data/dates.h"
#include "worker/input/csv/unit_names.h"
#include "worker/input/table/format_hints.h"

namespace emfold {
namespace {

constexpr size_t kMaxRecords = 200;
constexpr size_t kMaxCells = 1'000'000;

using Record = CsvSample::Record;

// "Weight, kg" is one name.
bool IsNameAndUnit(const Record& record) {
  constexpr size_t kShortestName = 3;
  return record.cells.size() == 2 && record.cells[0].size() >= kShortestName &&
         absl::StrContains(record.text, ", ") && IsUnitName(record.cells[1]) &&
         !IsUnitName(record.cells[0]);
}

// Lines such as 1,5 or 1 234 that have a name of one cell above them are a column of numbers.
// Where decimal commas are declared, any name will do.
bool IsOneColumnOfNumbers(const CsvSample& sample, bool has_decimal_commas,
                          const ReadRules& rules) {
  const auto is_number = [&](const Record& record) { return LooksLikeNumber(record.text, rules); };
  const auto first = std::ranges::find_if(sample.records, is_number);
  if (first == sample.records.end()) return false;
  const bool has_one_name =
      first != sample.records.begin() &&
      (first[-1].cells.size() == 1 || (!rules.trusts_first_words() && IsNameAndUnit(first[-1])));
  if (!has_decimal_commas && !has_one_name) return false;
  return std::all_of(first, sample.records.end(), [&](const Record& record) {
    return record.cells.size() == 1 || is_number(record);
  });
}

// Other text that starts with # may be data, such as a colour.
bool IsSurelyComment(absl::string_view line) {
  return line == "#" || absl::StartsWith(line, "# ") || absl::StartsWith(line, "##");
}

// Text is full of spaces, so they separate columns only if that yields numbers, or the names are
// quoted.
bool MayBeSpaceSeparated(const CsvSample& sample, const ReadRules& rules) {
  if (sample.records.empty()) return false;
  if (absl::StartsWith(sample.records[0].text, "\"")) return sample.records[0].cells.size() > 1;
  constexpr int kMaxNotes = 10;
  int unusual = 0;
  int at_end = 0;
  std::vector<int> numbers(sample.usual_cells);
  for (const Record& record : sample.records) {
    if (record.cells.size() != sample.usual_cells) {
      // Lines before the first number are a title, and may have any width.
      at_end += std::ranges::max(numbers) > 0 ? 1 : 0;
      continue;
    }
    unusual += std::exchange(at_end, 0);
    for (size_t j = 0; j < numbers.size(); ++j)
      numbers[j] += LooksLikeNumber(record.cells[j], rules) ? 1 : 0;
  }
  // A few notes under the table may have any width too.
  if (rules.keeps_footers() || at_end > std::min(kMaxNotes, sample.usual_records / 2))
    unusual += at_end;
  return 10 * unusual <= sample.usual_records &&
         2 * std::ranges::max(numbers) >= sample.usual_records;
}

}  // namespace

size_t Record::width() const {
  size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

size_t Record::CountFilled() const { return cells.size() - std::ranges::count(cells, ""); }

CsvSample::CsvSample(absl::string_view head, Separator parted_by) : separator(parted_by) {
  CsvReader reader(std::string(head), separator);
  std::vector<absl::string_view> cells;
  std::map<size_t, int> records_with;
  bool follows_blank = false;
  size_t leading_comments = 0;
  for (size_t all_cells = 0;
       records.size() < leading_comments + kMaxRecords && all_cells < kMaxCells;) {
    const size_t begin = reader.position();
    Record record = {.first_line = reader.lines(), .follows_blank = follows_blank};
    record.status = reader.ReadRecord(cells);
    record.cells = std::vector<std::string>(cells.begin(), cells.end());
    record.text = head.substr(begin, reader.position() - begin);
    record.last_line = reader.lines();
    all_cells += cells.size();
    const bool is_comment = records.size() == leading_comments && IsSurelyComment(record.text);
    leading_comments += is_comment ? 1 : 0;
    // NumPy starts a header with "# ".
    if (separator.character == ' ' && cells.size() > 1 && cells[0] == "#" && is_comment)
      record.cells.erase(record.cells.begin());
    follows_blank = record.status.ok() && record.width() == 0;
    const bool is_broken = !record.status.ok();
    if (!follows_blank) records.push_back(std::move(record));
    if (!follows_blank && !is_broken && !is_comment && cells.size() > 1 &&
        ++records_with[cells.size()] > usual_records) {
      usual_cells = cells.size();
      ++usual_records;
    }
    if (is_broken || !reader.NextLine()) break;
  }
}

bool LooksLikeNumber(absl::string_view cell, const ReadRules& rules) {
  return !PlainNumber(cell, '.').empty() || !PlainNumber(cell, ',').empty() ||
         (!rules.reads_symbols_as_words() && Amount::Parse(cell));
}

bool IsValue(absl::string_view cell, const ReadRules& rules) {
  const bool has_digit = std::ranges::any_of(cell, absl::ascii_isdigit);
  return has_digit && (LooksLikeNumber(cell, rules) || WrittenTime::Parse(cell));
}

bool HoldsValues(Records rows, size_t column, const v1::ReadOptions& options,
                 const ReadRules& rules) {
  int lead = 0;
  for (const Record& row : rows) {
    if (column >= row.cells.size()) continue;
    const std::string& cell = row.cells[column];
    const bool is_mark = cell == "." || IsMarkOfNoNumber(cell);
    if (IsMissing(cell, options) || (is_mark && !rules.reads_symbols_as_words())) continue;
    lead += IsValue(cell, rules) ? 1 : -1;
  }
  return lead > 0;
}

CsvSample SampleWithBestSeparator(absl::string_view head, const v1::ReadOptions& options,
                                  const ReadRules& rules) {
  const auto sample_with = [&](char character) {
    return CsvSample(head, {.character = character, .has_quotes = !options.no_quotes()});
  };
  // A tie goes to the earlier separator, which is the rarer inside cells.
  CsvSample best = sample_with('\t');
  for (const char character : {';', '|', ',', ' '}) {
    CsvSample sample = sample_with(character);
    if (sample.usual_records > best.usual_records &&
        (character != ' ' || MayBeSpaceSeparated(sample, rules)))
      best = std::move(sample);
  }
  // A file of one column is read with a separator that its cells do not contain.
  if (best.usual_records == 0) return sample_with(',');
  const bool is_in_numbers = best.separator.character == ',' || best.separator.character == ' ';
  if (is_in_numbers &&
      IsOneColumnOfNumbers(best, options.decimal_mark() == v1::ReadOptions::DECIMAL_MARK_COMMA,
                           rules))
    return sample_with(';');
  // A stray bar or semicolon in a single column of text is not a separator.
  const bool is_rare =
      2 * best.usual_records < std::ssize(best.records) && best.records[0].cells.size() == 1;
  if (is_rare && sample_with(',').usual_records == 0 && best.records.back().cells.size() == 1)
    return sample_with(',');
  return best;
}

}  // namespace emfold
